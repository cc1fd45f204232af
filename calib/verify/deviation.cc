#include "calib/verify/deviation.h"

#include <fmt/format.h>

#include <cmath>

#include "sdk/format/self_test.h"

namespace tare {

int64_t Deviation::Add(std::span<const float> simulated, std::span<const float> actual) {
  int64_t mismatches = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!format::IsWithin(tolerance.value_or(0), simulated[i], actual[i])) ++mismatches;
    largest = std::fmax(largest, std::abs(actual[i] - simulated[i]));
  }
  return mismatches;
}

std::vector<Deviation> StartDeviations(std::span<const Port> outputs) {
  std::vector<Deviation> deviations;
  for (const Port& port : outputs) deviations.push_back({port.name, port.tolerance});
  return deviations;
}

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

}  // namespace tare
