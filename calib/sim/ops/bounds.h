#ifndef TARE_CALIB_SIM_OPS_BOUNDS_H_
#define TARE_CALIB_SIM_OPS_BOUNDS_H_

#include <ATen/core/Tensor.h>

#include "sdk/arith/affine.h"

namespace tare::sim {

// Clamps a result that nothing else refers to.
inline at::Tensor Clamped(const at::Tensor& fresh, const Bounds& bounds) {
  return bounds == Bounds{} ? fresh : fresh.clamp_(bounds.min, bounds.max);
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_BOUNDS_H_
