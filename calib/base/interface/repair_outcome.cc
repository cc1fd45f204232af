#include "calib/base/interface/repair_outcome.h"

#include <fmt/format.h>

#include <utility>

namespace tare {
namespace {

std::string ListLayers(const std::vector<std::string>& names) {
  if (names.size() == 1) return fmt::format("'{}'", names[0]);
  return fmt::format("{} layers, from '{}' to '{}'", names.size(), names.front(), names.back());
}

}  // namespace

std::string Describe(const RepairOutcome& repair) {
  std::string text = fmt::format(
      "At first, output '{}' had only {:.1f} dB{}: {}. The repair:", repair.cause.output,
      repair.cause.db, repair.is_relative ? " against the same weights with float activations" : "",
      Describe(repair.cause));
  if (repair.drops_equalization) text += "\n  no equalization";
  if (repair.adds_compensation)
    text += "\n  weights fitted and rounded anew, to make up for the errors before them";
  const RepairOutcome::Layers& raised = repair.raised;
  bool is_free = true;
  for (const auto& [what, names] : {std::pair("a float result for", &raised.float_result),
                                    {"16-bit inputs for", &raised.int16_input},
                                    {"dynamic inputs for", &raised.dynamic},
                                    {"float for", &raised.in_float}}) {
    if (!names->empty()) text += fmt::format("\n  {} {}", what, ListLayers(*names));
    is_free = is_free && names->empty();
  }
  if (is_free) return text + "\nThat costs nothing on the device.";
  text += fmt::format("\nThat takes an estimated {:.2f} times as long", repair.estimated_time);
  if (repair.added_bytes < 100) return text + ".";
  const double kilobytes = static_cast<double>(repair.added_bytes) / 1000;
  return text + (kilobytes < 1000 ? fmt::format(", and adds {:.1f} KB.", kilobytes)
                                  : fmt::format(", and adds {:.1f} MB.", kilobytes / 1000));
}

}  // namespace tare
