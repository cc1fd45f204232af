#ifndef TARE_MODELS_QUANT_CONSTANTS_H_
#define TARE_MODELS_QUANT_CONSTANTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sdk/arith/affine.h"
#include "sdk/ops/expression.h"

// The integer constants of a frozen model. The simulator and the file take them
// from here, so writing the file changes no number.
namespace tare {

// With one grid for each of equally long runs of weights.
std::vector<int8_t> QuantizeWeights(std::span<const float> weights,
                                    std::span<const AffineParams> channel_grids);

std::vector<int32_t> QuantizeBias(std::span<const float> bias, float input_scale,
                                  std::span<const AffineParams> channel_grids);

// The function's result for the codes from -128 up. Where it is NaN, as outside
// the domain of a square root, the entry stands for 0.
std::vector<int8_t> BuildTable(const Expression& function, const AffineParams& input,
                               const AffineParams& output);

// kSoftmaxOne * exp(-i * input_scale), for i from 0 to 255.
std::vector<int32_t> BuildSoftmaxTable(float input_scale);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_CONSTANTS_H_
