#ifndef TARE_CALIB_SIM_ROUNDING_H_
#define TARE_CALIB_SIM_ROUNDING_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/signal.h"
#include "sdk/arith/affine.h"
#include "sdk/ops/expression.h"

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
// which have one shape.
at::Tensor TrackRoundedSum(Signal& a, Signal& b, const Bounds& bounds, const AffineParams& grid,
                           const Learner& learner);

at::Tensor RoundActivations(const at::Tensor& real, const AffineParams& grid,
                            const Learner& learner);

at::Tensor RoundWeights(const at::Tensor& real, const at::Tensor& channel_grids,
                        const Learner& learner);

struct UnroundedWeights {
  UnroundedWeights(const at::Tensor& real, at::Tensor grids, const Learner& learner)
      : weights(real.detach().contiguous()),
        channel_grids(std::move(grids)),
        one_scale(learner.log_scale.defined() && learner.log_scale.numel() == 1) {}

  at::Tensor weights;
  at::Tensor channel_grids;
  bool one_scale;
};

// The backward passes of AsRounded and RoundWeights, for a caller with an autograd node of its own.
// The first returns the gradients of x, in the type of the one that it is given, of the bias, and
// of the scale's logarithm. The second returns those of the weights and of the scales' logarithms.
std::vector<at::Tensor> Backward(const Unrounded& source, const AffineParams& grid,
                                 const Quantizer* quantizer, const at::Tensor& gradient);
std::vector<at::Tensor> Backward(const UnroundedWeights& source, const Quantizer* quantizer,
                                 const at::Tensor& gradient);

// The real result of a function for each code. Its gradient is the slope across the code's whole
// cell, and so finite even at the foot of a square root.
at::Tensor ApplyToCodes(const Expression& function, Signal& x);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_ROUNDING_H_
