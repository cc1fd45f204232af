#include "calib/ptq/refine/soft_weights.h"

#include <algorithm>
#include <cmath>

#include "calib/sim/gpu/transfer.h"

namespace tare::refine {

SoftWeights::SoftWeights(const sim::Folded& start, std::span<const AffineParams> grids,
                         const QuantizerPlan& plan, double output_size, at::Device device)
    : sizes_(start.weights.sizes().vec()),
      output_size_(output_size),
      scales_(gpu::Upload(sim::ScalesOf(sim::PackGrids(grids)).contiguous(), device).unsqueeze(1)),
      hardening_(grids, start.weights.numel() / std::ssize(grids), device) {
  steps_ = gpu::Upload(start.weights, device).flatten(1).div(scales_);
  steps_.clamp_(hardening_.bounds()[0], hardening_.bounds()[1]);
  steps_.set_requires_grad(true);
  bias_ = gpu::Upload(start.bias, device).clone().set_requires_grad(true);
  log_factors_ = scales_.new_zeros({plan.per_channel ? scales_.size(0) : 1, 1});
  log_factors_.set_requires_grad(plan.scale_is_free);
}

std::vector<Trainable> SoftWeights::Trainables(const std::string& layer) const {
  using enum Trainable::Kind;
  // Adam's rates. Fine grids need more steps than coarse ones to move as far.
  constexpr double kStepsRate = 0.05;
  constexpr double kRelativeRate = 0.002;
  const double size = std::sqrt(steps_.detach().square().mean().item<double>());
  return {
      {"the weights of " + layer, steps_, kWeights, kStepsRate * std::sqrt(std::max(size, 1.0))},
      {"the bias of " + layer, bias_, kPerChannel, kRelativeRate * output_size_},
      {"the scales of " + layer, log_factors_, kPerChannel, kRelativeRate}};
}

sim::Folded SoftWeights::Current() const {
  return {steps_.mul(scales_.mul(log_factors_.exp())).view(sizes_), bias_};
}

std::vector<float> SoftWeights::ScaleFactors() const {
  return sim::ToVector<float>(log_factors_.exp());
}

}  // namespace tare::refine
