#ifndef TARE_CALIB_SIM_SIGNAL_H_
#define TARE_CALIB_SIM_SIGNAL_H_

#include <ATen/core/Tensor.h>

#include <span>
#include <utility>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/codes.h"
#include "sdk/arith/affine.h"

namespace tare::sim {

// A value during a run. One that was rounded to a grid has three forms, and each is made
// when it is first asked for.
class Signal {
 public:
  static Signal OfReal(at::Tensor real) { return {std::move(real), {}, {}, {}}; }
  static Signal OfCentered(at::Tensor centered, const AffineParams& grid) {
    return {{}, std::move(centered), {}, grid};
  }
  static Signal OfCodes(at::Tensor codes, const AffineParams& grid) {
    return {{}, {}, std::move(codes), grid};
  }
  Signal() = default;

  const at::Tensor& real() {
    if (!real_.defined()) {
      real_ = centered_.defined() ? centered_.mul(grid_.scale) : Dequantize(codes_, grid_);
    }
    return real_;
  }

  // The codes less the zero point, as floats.
  const at::Tensor& centered() {
    if (!centered_.defined()) centered_ = Center(codes_, grid_);
    return centered_;
  }

  // As int8, and so without a gradient.
  const at::Tensor& codes() {
    if (!codes_.defined()) codes_ = RoundToGrid(centered_.detach(), grid_);
    return codes_;
  }

  bool needs_gradient() const { return NeedsGradient(real_) || NeedsGradient(centered_); }

  at::IntArrayRef sizes() const {
    if (real_.defined()) return real_.sizes();
    return centered_.defined() ? centered_.sizes() : codes_.sizes();
  }

 private:
  Signal(at::Tensor real, at::Tensor centered, at::Tensor codes, const AffineParams& grid)
      : real_(std::move(real)),
        centered_(std::move(centered)),
        codes_(std::move(codes)),
        grid_(grid) {}

  at::Tensor real_;
  at::Tensor centered_;
  at::Tensor codes_;
  AffineParams grid_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_SIGNAL_H_
