#ifndef TARE_CALIB_SIM_OPS_BOUNDS_H_
#define TARE_CALIB_SIM_OPS_BOUNDS_H_

#include <ATen/core/Tensor.h>
#include <ATen/ops/hardtanh_backward.h>

#include <vector>

#include "calib/sim/custom_gradient.h"
#include "sdk/arith/affine.h"

namespace tare::sim {

// The gradient of `clamped`'s source. That of LibTorch's clamp takes four passes, none of which is
// vectorized.
inline at::Tensor GradientWithin(const Bounds& bounds, const at::Tensor& clamped,
                                 const at::Tensor& gradient) {
  if (bounds == Bounds{}) return gradient;
  return at::hardtanh_backward(gradient, clamped, bounds.min, bounds.max);
}

// Clamps a result that nothing else refers to.
inline at::Tensor Clamped(const at::Tensor& fresh, const Bounds& bounds) {
  if (bounds == Bounds{}) return fresh;
  if (!NeedsGradient(fresh)) return fresh.clamp_(bounds.min, bounds.max);
  const at::Tensor clamped = fresh.tensor_data().clamp_(bounds.min, bounds.max);
  return WithGradient(clamped, {fresh}, [=](const at::Tensor& gradient) {
    return std::vector{GradientWithin(bounds, clamped, gradient)};
  });
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_BOUNDS_H_
