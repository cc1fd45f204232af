// Each operator's way from integer sums and products to its output grid. Float
// steps are binary32, in the order written; docs/reference/arithmetic.md has the formulas.
#ifndef TARE_SDK_ARITH_REQUANTIZE_H_
#define TARE_SDK_ARITH_REQUANTIZE_H_

#include <cstdint>

#include "sdk/arith/affine.h"

namespace tare {

// For convolution, fully connected and multiply.
constexpr float ProductMultiplier(float a_scale, float b_scale, float output_scale) {
  return (a_scale * b_scale) / output_scale;
}

// For mean, average pool and bilinear resize.
constexpr float MeanMultiplier(float input_scale, float output_scale, int64_t count) {
  return (input_scale / output_scale) * (1.0f / static_cast<float>(count));
}

constexpr int32_t Requantize(int32_t accumulator, float multiplier, const AffineParams& output) {
  return RoundToGrid(static_cast<float>(accumulator) * multiplier, output);
}

// Add and subtract work in fixed point, with 21 bits for the larger multiplier.
struct AddParams {
  int32_t a_multiplier;
  int32_t b_multiplier;
  int32_t shift;
};

// Each input scale over the output scale must be in [2^-10, 2^8).
constexpr AddParams MakeAddParams(float a_scale, float b_scale, float output_scale, bool subtract) {
  // Doubling is exact, and so is widening to double.
  double a = a_scale / output_scale;
  double b = b_scale / output_scale;
  int32_t shift = 0;
  for (; a < 0x1p20 && b < 0x1p20; ++shift) {
    a *= 2;
    b *= 2;
  }
  constexpr double kRounder = 0x1.8p52;
  const auto a_multiplier = static_cast<int32_t>((a + kRounder) - kRounder);
  const auto b_multiplier = static_cast<int32_t>((b + kRounder) - kRounder);
  return {a_multiplier, subtract ? -b_multiplier : b_multiplier, shift};
}

// `a` and `b` are codes less their zero points. Ties round upward.
constexpr int32_t AddCentered(int32_t a, int32_t b, const AddParams& params,
                              const AffineParams& output) {
  const int32_t half = int32_t{1} << (params.shift - 1);
  const int32_t sum = a * params.a_multiplier + b * params.b_multiplier + half;
  const int32_t code = (sum >> params.shift) + output.zero_point;
  if (code < output.min) return output.min;
  return code > output.max ? output.max : code;
}

// Softmax looks up exp(x - max) in a table whose first entry is this.
inline constexpr int32_t kSoftmaxOne = int32_t{1} << 23;

// Requantizes each looked-up exponential of a row whose sum is `row_sum`.
constexpr float SoftmaxMultiplier(int64_t row_sum, float output_scale) {
  return 1.0f / (static_cast<float>(row_sum) * output_scale);
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_REQUANTIZE_H_
