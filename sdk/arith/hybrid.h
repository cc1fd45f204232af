#ifndef TARE_SDK_ARITH_HYBRID_H_
#define TARE_SDK_ARITH_HYBRID_H_

#include <cstdint>
#include <limits>

#include "sdk/arith/affine.h"

namespace tare {

// The zero point and the scale of one row of a hybrid layer's input, laid out as XNNPACK reads
// them.
struct RowGrid {
  int32_t zero_point;
  float scale;
};

// Spreads int8 over a range that holds 0, by XNNPACK's rule. A range that is not finite gets the
// scale NaN, so that the layer's results are NaN.
constexpr RowGrid RowGridOf(float low, float high) {
  const float range = high - low;
  if (!(range <= std::numeric_limits<float>::max()))
    return {0, std::numeric_limits<float>::quiet_NaN()};
  // The rate of a smaller range could overflow.
  const float rate = range < 0x1p-100f ? 1 : UINT8_MAX / range;
  const float first = low * rate;
  const float last = high * rate;
  const float zero_point =
      (first + INT8_MIN) + (last + INT8_MAX) > 0 ? INT8_MIN - first : INT8_MAX - last;
  return {RoundToGrid(zero_point, {}), 1 / rate};
}

// The result of a layer with quantized weights that is not wholly int8. `sum` is the float that is
// nearest to its exact sum of products.
constexpr float HybridResult(float sum, float input_scale, float weight_scale, float bias) {
  return sum * input_scale * weight_scale + bias;
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_HYBRID_H_
