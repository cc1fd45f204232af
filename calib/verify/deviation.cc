#include "calib/verify/deviation.h"

#include <cmath>

#include "sdk/format/self_test.h"

namespace tare {

int64_t AddToDeviation(Deviation& deviation, std::span<const float> simulated,
                       std::span<const float> actual) {
  int64_t mismatches = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!format::IsWithin(deviation.tolerance.value_or(0), simulated[i], actual[i])) ++mismatches;
    deviation.largest = std::fmax(deviation.largest, std::abs(actual[i] - simulated[i]));
  }
  return mismatches;
}

std::vector<Deviation> StartDeviations(std::span<const Port> outputs) {
  std::vector<Deviation> deviations;
  for (const Port& port : outputs) deviations.push_back({port.name, port.tolerance});
  return deviations;
}

}  // namespace tare
