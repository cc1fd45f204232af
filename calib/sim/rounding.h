#ifndef TARE_CALIB_SIM_ROUNDING_H_
#define TARE_CALIB_SIM_ROUNDING_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "calib/api/extensions.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/signal.h"
#include "models/graph/expression.h"
#include "sdk/arith/affine.h"

// Rounding to a grid, with gradients. Each result holds centered codes: the codes less
// their zero point, as floats.
//
// Whoever reads them takes the scale for a constant. So a quantizer's backward pass,
// given the gradient of centered codes, yields that of the scale's logarithm.
namespace tare::sim {

// How gradients pass a grid.
struct Learner {
  // Without one they pass unchanged. It must outlive the backward pass.
  const Quantizer* quantizer = nullptr;
  // Gets the gradient of the scale's natural logarithm: one element, or one for each
  // channel of weights. Its value is not read. May be undefined.
  at::Tensor log_scale;
};

// An activation before it is rounded, in steps of its grid:
//   clamp((x + rescaling.bias) * rescaling.multipliers, bounds / scale).
struct Unrounded {
  at::Tensor x;
  // For each entry of the last axis. Without it, x is the real number.
  Rescaling rescaling;
  // The real numbers that rescaling.bias stands for, which get its gradient.
  at::Tensor bias;
  Bounds bounds;

  int64_t channels() const { return rescaling.bias.defined() ? rescaling.bias.numel() : 1; }
};

// Gives `centered`, which is `source` rounded in any way or a StandIn, the gradient of that.
at::Tensor AsRounded(const at::Tensor& centered, Unrounded source, const AffineParams& grid,
                     const Learner& learner);

// A StandIn with the gradient of clamp(a + b, bounds), rounded. It keeps only the codes of the two,
// which are on the CPU and have one shape.
at::Tensor TrackRoundedSum(Signal& a, Signal& b, const Bounds& bounds, const AffineParams& grid,
                           const Learner& learner);

at::Tensor RoundActivations(const at::Tensor& real, const AffineParams& grid,
                            const Learner& learner);

at::Tensor RoundWeights(const at::Tensor& real, const at::Tensor& channel_grids,
                        const Learner& learner);

// The real result of a function for each code. Its gradient is the slope across the code's whole
// cell, and so finite even at the foot of a square root.
at::Tensor ApplyToCodes(const Expression& function, Signal& x);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_ROUNDING_H_
