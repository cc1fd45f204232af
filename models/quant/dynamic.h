#ifndef TARE_MODELS_QUANT_DYNAMIC_H_
#define TARE_MODELS_QUANT_DYNAMIC_H_

#include <cstdint>

#include "models/graph/graph.h"
#include "models/quant/dynamic_grid.h"

namespace tare {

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
