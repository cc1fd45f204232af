#ifndef TARE_CALIB_SIM_SIGNAL_H_
#define TARE_CALIB_SIM_SIGNAL_H_

#include <ATen/core/Tensor.h>

#include <utility>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/codes.h"
#include "sdk/arith/affine.h"

namespace tare::sim {

// A value during a run. One that was rounded to a grid has three forms, and each is made
// when it is first asked for.
class Signal {
 public:
  static Signal OfReal(at::Tensor real) { return {std::move(real), {}, {}, {}, {}}; }
  static Signal OfCentered(const at::Tensor& centered, const AffineParams& grid) {
    return {{}, centered, {}, centered, grid};
  }
  // A StandIn gets the gradient of the centered codes, so that those need not be made.
  static Signal OfCodes(at::Tensor codes, const AffineParams& grid, at::Tensor stand_in = {}) {
    return {{}, {}, std::move(codes), std::move(stand_in), grid};
  }
  Signal() = default;

  const at::Tensor& real() {
    if (!real_.defined())
      real_ = centered_.defined() ? centered_.mul(grid_.scale) : Scaled(grid_.scale);
    return real_;
  }

  // The codes less the zero point, as floats.
  const at::Tensor& centered() {
    if (!centered_.defined()) centered_ = Scaled(1);
    return centered_;
  }

  // As int8, and so without a gradient.
  const at::Tensor& codes() {
    if (!codes_.defined()) codes_ = RoundToGrid(centered_.detach(), grid_);
    return codes_;
  }

  // What autograd knows the centered codes by. It may be undefined, and its elements are not read.
  const at::Tensor& tracked() const { return tracked_; }
  const AffineParams& grid() const { return grid_; }

  bool needs_gradient() const { return NeedsGradient(real_) || NeedsGradient(tracked_); }

  at::IntArrayRef sizes() const {
    if (real_.defined()) return real_.sizes();
    return centered_.defined() ? centered_.sizes() : codes_.sizes();
  }

 private:
  Signal(at::Tensor real, at::Tensor centered, at::Tensor codes, at::Tensor tracked,
         const AffineParams& grid)
      : real_(std::move(real)),
        centered_(std::move(centered)),
        codes_(std::move(codes)),
        tracked_(std::move(tracked)),
        grid_(grid) {}

  at::Tensor Scaled(float scale) const {
    return WithGradient(Dequantize(codes_, {scale, grid_.zero_point}), {tracked_},
                        [scale](const at::Tensor& gradient) {
                          return std::vector{scale == 1 ? gradient : gradient.mul(scale)};
                        });
  }

  at::Tensor real_;
  at::Tensor centered_;
  at::Tensor codes_;
  at::Tensor tracked_;
  AffineParams grid_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_SIGNAL_H_
