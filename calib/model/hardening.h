#ifndef TARE_CALIB_MODEL_HARDENING_H_
#define TARE_CALIB_MODEL_HARDENING_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "sdk/arith/affine.h"

namespace tare {

// Leads real numbers to the codes of their grids while gradients move them. AdaRound pulls all
// towards codes by a penalty, whose weight must suit the loss. Here a few at a time are fixed, and
// the rest make up for them.
class Hardening {
 public:
  // For a row of `depth` weights on each grid.
  Hardening(std::span<const AffineParams> grids, int64_t depth, at::Device device);

  // Whether all are codes once that many steps are done.
  static bool IsOver(int64_t steps_done, int64_t total_steps);

  // Call this after each step, with the weights in steps of their grids. It changes them in place.
  void Update(const at::Tensor& weights, int64_t steps_done, int64_t total_steps);

  // The lowest and the highest that each weight may be, which meet once it is fixed. It changes in
  // place.
  const at::Tensor& bounds() const { return bounds_; }

 private:
  at::Tensor bounds_;
};

}  // namespace tare

#endif  // TARE_CALIB_MODEL_HARDENING_H_
