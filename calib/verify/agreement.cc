#include "calib/verify/agreement.h"

#include <algorithm>
#include <cmath>

namespace tare {

bool AgreeAt(const Array& simulated, const Array& actual, size_t i) {
  if (!simulated.integers.empty()) return simulated.integers[i] == actual.integers[i];
  const float a = simulated.values[i];
  const float b = actual.values[i];
  return a == b ? std::signbit(a) == std::signbit(b) : std::isnan(a) && std::isnan(b);
}

int64_t CountDifferences(const Array& simulated, const Array& actual) {
  if (actual.shape != simulated.shape)
    return std::max(std::ssize(actual.values), std::ssize(simulated.values));
  int64_t count = 0;
  for (size_t i = 0; i < actual.values.size(); ++i) count += AgreeAt(simulated, actual, i) ? 0 : 1;
  return count;
}

}  // namespace tare
