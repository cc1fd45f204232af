#include "sdk/runtime/real_values.h"

#include <algorithm>
#include <cmath>

namespace tare::runtime {

// Without an early exit, so that it vectorizes.
bool HasNan(std::span<const float> values) {
  int32_t found = 0;
  for (const float value : values) found |= static_cast<int32_t>(std::isnan(value));
  return found != 0;
}

void WriteReal(std::span<const float> values, const schema::Tensor& tensor,
               const Operand& operand) {
  if (operand.is_float()) {
    std::ranges::copy(values, operand.floats());
    return;
  }
  const AffineParams grid = format::GridOf(tensor);
  int8_t* codes = operand.codes();
  for (size_t i = 0; i < values.size(); ++i)
    codes[i] = static_cast<int8_t>(Quantize(values[i], grid));
}

void ReadReal(const schema::Tensor& tensor, const Operand& operand, std::span<float> values) {
  if (operand.is_float()) {
    std::copy_n(operand.floats(), values.size(), values.begin());
    return;
  }
  const AffineParams grid = format::GridOf(tensor);
  const int8_t* codes = operand.codes();
  for (size_t i = 0; i < values.size(); ++i) values[i] = Dequantize(codes[i], grid);
}

}  // namespace tare::runtime
