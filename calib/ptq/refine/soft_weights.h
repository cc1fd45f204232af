#ifndef TARE_CALIB_PTQ_REFINE_SOFT_WEIGHTS_H_
#define TARE_CALIB_PTQ_REFINE_SOFT_WEIGHTS_H_

#include <ATen/core/Tensor.h>

#include <span>
#include <string>
#include <vector>

#include "calib/model/hardening.h"
#include "calib/model/optimizer.h"
#include "calib/scheme/recipe/plan.h"
#include "calib/sim/parameters.h"

namespace tare::refine {

// One layer's weights on their way to codes. Each is a real number of steps within its grid, which
// gradients move, until it is fixed at a code.
class SoftWeights {
 public:
  // `output_size` is the root of the variance of the layer's result.
  SoftWeights(const sim::Folded& start, std::span<const AffineParams> grids,
              const QuantizerPlan& plan, double output_size, at::Device device);

  std::vector<Trainable> Trainables(const std::string& layer) const;

  // With gradients.
  sim::Folded Current() const;
  // What the scales have been multiplied by: one factor, or one for each channel.
  std::vector<float> ScaleFactors() const;

  // As Hardening::Update.
  void Harden(int64_t steps_done, int64_t total_steps) {
    hardening_.Update(steps_, steps_done, total_steps);
  }

 private:
  at::Tensor steps_;
  at::Tensor log_factors_;
  at::Tensor bias_;
  std::vector<int64_t> sizes_;
  double output_size_;
  // A column, with an entry for each channel.
  at::Tensor scales_;
  Hardening hardening_;
};

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_SOFT_WEIGHTS_H_
