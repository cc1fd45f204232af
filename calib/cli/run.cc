#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {

Result<Answer> Run(const Options& options) {
  TARE_ASSIGN_OR_RETURN(
      const RunOutcome found,
      tare::Run({options.model, options.data, options.engine}, options.output, options.call));
  const char* entry = found.streams > 0 ? "stream" : "sample";
  const std::string amount = found.streams > 0
                                 ? fmt::format("{} in {}", FormatCount(found.samples, "step"),
                                               FormatCount(found.streams, "stream"))
                                 : FormatCount(found.samples, "sample");
  Answer answer{fmt::format("Wrote {}, from {}:\n", options.output.string(), amount),
                {{"output", options.output.string()},
                 {"engine", found.ran.engine},
                 {"device", found.ran.device},
                 {"samples", found.samples}}};
  if (found.streams > 0) answer.json["streams"] = found.streams;
  for (const auto& [name, type, shape] : found.outputs) {
    answer.json["outputs"].push_back({{"name", name}, {"type", type}});
    if (shape.empty()) {
      answer.text +=
          fmt::format("  {}/0 and so on  {}, one array for each {}\n", name, type, entry);
    } else {
      answer.text += fmt::format("  {}  {} {}\n", name, type, shape);
      answer.json["outputs"].back()["shape"] = shape;
    }
  }
  if (found.files.empty()) return answer;
  answer.json["files"] = found.files;
  answer.text += fmt::format("The first {} is from '{}'; --json lists the file of each.\n", entry,
                             found.files[0]);
  return answer;
}

}  // namespace tare::cli
