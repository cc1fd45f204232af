#include "sdk/runtime/real_values.h"

#include <algorithm>
#include <cmath>

#include "sdk/arith/wide_vectors.h"

namespace tare::runtime {

// Without an early exit, so that it vectorizes.
bool HasNan(std::span<const float> values) {
  int32_t found = 0;
  for (const float value : values) found |= static_cast<int32_t>(std::isnan(value));
  return found != 0;
}

void WriteReal(std::span<const float> values, const Operand& operand, size_t first) {
  const auto quantize = [&]<typename Code>(Code* codes) {
    WithWideVectors([values, codes, grid = operand.grid] {
      std::ranges::transform(values, codes,
                             [grid](float x) { return static_cast<Code>(Quantize(x, grid)); });
    });
  };
  if (operand.type == ElementType::kInt8) return quantize(operand.codes() + first);
  if (operand.type == ElementType::kInt16) return quantize(operand.as<int16_t>() + first);
  std::ranges::copy(values, operand.floats() + first);
}

void ReadReal(const Operand& operand, std::span<float> values, size_t first) {
  const auto dequantize = [&]<typename Code>(const Code* codes) {
    WithWideVectors([values, codes, grid = operand.grid] {
      std::transform(codes, codes + values.size(), values.begin(),
                     [grid](Code code) { return Dequantize(code, grid); });
    });
  };
  if (operand.type == ElementType::kInt8) return dequantize(operand.codes() + first);
  if (operand.type == ElementType::kInt16) return dequantize(operand.as<int16_t>() + first);
  std::copy_n(operand.floats() + first, values.size(), values.begin());
}

}  // namespace tare::runtime
