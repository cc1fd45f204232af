#ifndef TARE_SDK_RUNTIME_REAL_VALUES_H_
#define TARE_SDK_RUNTIME_REAL_VALUES_H_

#include <cstddef>
#include <span>

#include "sdk/runtime/step.h"

namespace tare::runtime {

bool HasNan(std::span<const float> values);

// These take the operand's elements from `first` on, and convert them if they are quantized.
void WriteReal(std::span<const float> values, const Operand& operand, size_t first = 0);
void ReadReal(const Operand& operand, std::span<float> values, size_t first = 0);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_REAL_VALUES_H_
