#include "sdk/runtime/integers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "sdk/arith/limits.h"

namespace tare::runtime {
namespace {

double NumberAt(tare_type type, const void* elements, size_t i) {
  if (type == TARE_FLOAT32) return static_cast<const float*>(elements)[i];
  if (type == TARE_INT32) return static_cast<const int32_t*>(elements)[i];
  return static_cast<double>(static_cast<const int64_t*>(elements)[i]);
}

}  // namespace

Status WriteIntegers(tare_type type, const void* elements, std::span<float> held) {
  for (size_t i = 0; i < held.size(); ++i) {
    const double number = NumberAt(type, elements, i);
    if (!(std::abs(number) <= kMaxInteger) || number != static_cast<int32_t>(number)) {
      return InvalidArgument("element " + std::to_string(i) + " is no integer from -2^24 to 2^24");
    }
    held[i] = static_cast<float>(number);
  }
  return {};
}

void ReadIntegers(std::span<const float> held, tare_type type, void* elements) {
  for (size_t i = 0; i < held.size(); ++i) {
    // Casting what int32 cannot hold would be undefined.
    const auto number = static_cast<int32_t>(
        std::isnan(held[i]) ? 0 : std::clamp<double>(held[i], INT32_MIN, INT32_MAX));
    if (type == TARE_INT32) {
      static_cast<int32_t*>(elements)[i] = number;
    } else {
      static_cast<int64_t*>(elements)[i] = number;
    }
  }
}

}  // namespace tare::runtime
