#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {

Result<Answer> Doctor(const Options& options) {
  TextTable rows;
  Json checks = Json::array();
  for (const auto& [name, found, remedy] : ExamineMachine(options.call)) {
    rows.push_back({remedy.empty() ? "ok" : "--", name, found});
    checks.push_back({{"name", name}, {"ok", remedy.empty()}, {"found", found}});
    if (remedy.empty()) continue;
    rows.push_back({"", "", remedy});
    checks.back()["remedy"] = remedy;
  }
  return Answer{FormatTable(rows), {{"checks", checks}}};
}

}  // namespace tare::cli
