#include "calib/cli/plan_listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calib/scheme/quantizers/names.h"
#include "calib/base/text.h"
#include "models/quant/precision.h"

namespace tare::cli {
namespace {

// "percentile percentile=99"
std::string WithSettings(std::string name, const Settings& settings) {
  for (const auto& [key, value] : settings) name += fmt::format(" {}={:g}", key, value);
  return name;
}

}  // namespace

Answer ListPoints(std::span<const QuantizerPlan> plans) {
  TextTable rows{{"point", "name", "bits", "grid", "observer", "method"}};
  Json json = Json::array();
  for (const QuantizerPlan& plan : plans) {
    const int32_t bits = BitsOf({.min = plan.format.min, .max = plan.format.max});
    rows.push_back(
        {std::string(NameOf(plan.target)), plan.name,
         plan.candidates.size() > 1 ? fmt::format("{} of {}", bits, plan.candidates)
                                    : std::to_string(bits),
         fmt::format("{}{}", NameOf(plan.format.kind), plan.per_channel ? ", per channel" : ""),
         WithSettings(plan.observer, plan.observer_settings),
         WithSettings(plan.method, plan.method_settings)});
    json.push_back({{"name", plan.name},
                    {"target", NameOf(plan.target)},
                    {"layers", plan.layers},
                    {"bits", bits},
                    {"candidates", plan.candidates},
                    {"grid", NameOf(plan.format.kind)},
                    {"per_channel", plan.per_channel},
                    {"observer", plan.observer},
                    {"observer_settings", plan.observer_settings},
                    {"method", plan.method},
                    {"method_settings", plan.method_settings}});
  }
  return {FormatTable(rows), json};
}

}  // namespace tare::cli
