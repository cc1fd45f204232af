#include "calib/verify/deviation.h"

#include <algorithm>
#include <cmath>

#include "sdk/format/self_test.h"

namespace tare {

bool AgreeAt(const Array& simulated, const Array& actual, size_t i, float tolerance) {
  if (tolerance == 0 && !simulated.integers.empty())
    return simulated.integers[i] == actual.integers[i];
  return format::IsWithin(tolerance, simulated.values[i], actual.values[i]);
}

int64_t AddToDeviation(Deviation& deviation, const Array& simulated, const Array& actual) {
  if (actual.shape != simulated.shape)
    return std::max(std::ssize(actual.values), std::ssize(simulated.values));
  int64_t mismatches = 0;
  for (size_t i = 0; i < actual.values.size(); ++i) {
    if (!AgreeAt(simulated, actual, i, deviation.tolerance.value_or(0))) ++mismatches;
    deviation.largest =
        std::fmax(deviation.largest, std::abs(actual.values[i] - simulated.values[i]));
  }
  return mismatches;
}

std::vector<Deviation> StartDeviations(std::span<const Port> outputs) {
  std::vector<Deviation> deviations;
  for (const Port& port : outputs) deviations.push_back({port.name, port.tolerance});
  return deviations;
}

}  // namespace tare
