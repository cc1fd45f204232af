#include "calib/base/interface/assessment.h"

#include <fmt/format.h>

namespace tare {

std::string DescribeTolerances(std::span<const Deviation> deviations) {
  std::string text;
  for (const auto& [output, tolerance, largest] : deviations) {
    if (!tolerance) continue;
    text += fmt::format(
        "Output '{}' depends on float layers, so it is not exact: its tolerance is {:.3g}, and the "
        "largest difference was {:.3g}.\n",
        output, *tolerance, largest);
  }
  return text;
}

std::vector<Likeness> FinestParts(const Assessment& found) {
  std::vector<Likeness> finest;
  for (const Likeness& output : found.outputs) {
    if (output.parts.empty()) finest.push_back(output);
    for (const Likeness& part : output.parts) {
      finest.push_back(part);
      finest.back().name = output.name + ", part " + part.name;
    }
  }
  return finest;
}

}  // namespace tare
