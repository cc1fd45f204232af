#ifndef TARE_MODELS_QUANT_DYNAMIC_H_
#define TARE_MODELS_QUANT_DYNAMIC_H_

#include <cstdint>

#include "models/graph/graph.h"

namespace tare {

// The codes that a dynamic rule rounds to, and how their scale follows from a range that holds 0.
struct DynamicGrid {
  int32_t min = 0;
  int32_t max = 0;
  // A symmetric grid has so many steps up to the largest magnitude, and the zero point 0. With 0,
  // the codes span the range.
  float reach = 0;
  float least_scale = 0x1p-23f;
};

inline DynamicGrid GridOf(const DynamicRule& rule) {
  const int32_t count = 1 << (rule.bits - (rule.reduce_range ? 1 : 0));
  DynamicGrid grid{.min = rule.is_signed ? -count / 2 : 0};
  grid.max = grid.min + count - 1;
  const bool is_onnx = rule.mode == DynamicRule::Mode::kOnnx;
  if (rule.is_signed && rule.bits == 8) {
    grid.reach = is_onnx ? static_cast<float>(grid.max) : static_cast<float>(count - 1) / 2;
  }
  // DynamicQuantizeLinear has no such floor, nor has the runtime.
  if (rule.mode != DynamicRule::Mode::kPerTensor) grid.least_scale = 0x1p-126f;
  return grid;
}

}  // namespace tare

#endif  // TARE_MODELS_QUANT_DYNAMIC_H_
