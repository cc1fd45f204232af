#include "calib/sim/rounding.h"

#include <cmath>
#include <optional>
#include <utility>

#include "calib/card/transfer.h"
#include "calib/sim/custom_gradient.h"
#include "calib/sim/gradients.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

// Empty where the CPU has to do it: a program's own quantizer has no kernel.
std::optional<GradientRule> RuleForCard(const Quantizer* quantizer, at::Device device) {
  return device.is_cpu() ? std::nullopt : FindRule(quantizer);
}

at::Tensor OnHost(const at::Tensor& tensor) { return tensor.defined() ? tensor.cpu() : tensor; }

}  // namespace

at::Tensor AsRounded(const at::Tensor& centered, Unrounded source, const AffineParams& grid,
                     const Learner& learner) {
  const std::vector<at::Tensor> inputs{source.x, std::exchange(source.bias, {}), learner.log_scale};
  source.x = source.x.detach();
  const auto backward = [source = std::move(source), grid,
                         quantizer = learner.quantizer](const at::Tensor& gradient) {
    const auto& [x, rescaling, bias, bounds] = source;
    if (const auto rule = RuleForCard(quantizer, x.device())) {
      return ActivationGradients({x.contiguous(), rescaling, {}, bounds}, grid,
                                 gradient.contiguous(), *rule);
    }
    const Unrounded on_host{
        x.contiguous().cpu(), {OnHost(rescaling.bias), OnHost(rescaling.multipliers)}, {}, bounds};
    return card::Upload(ActivationGradients(on_host, grid, gradient.contiguous().cpu(), quantizer),
                        x.device());
  };
  return WithGradient(centered, inputs, backward);
}

at::Tensor TrackRoundedSum(Signal& a, Signal& b, const Bounds& bounds, const AffineParams& grid,
                           const Learner& learner) {
  const UnroundedSum source{a.codes().contiguous(), a.grid(), b.codes().contiguous(), b.grid(),
                            bounds};
  return WithGradient(StandIn(source.a), {a.tracked(), b.tracked(), learner.log_scale},
                      [source, grid, quantizer = learner.quantizer](const at::Tensor& gradient) {
                        return SumGradients(source, grid, gradient.contiguous(), quantizer);
                      });
}

at::Tensor RoundActivations(const at::Tensor& real, const AffineParams& grid,
                            const Learner& learner) {
  return AsRounded(QuantizeCentered(real.detach(), grid), {real}, grid, learner);
}

at::Tensor RoundWeights(const at::Tensor& real, const at::Tensor& channel_grids,
                        const Learner& learner) {
  const UnroundedWeights source{real.detach().contiguous(), channel_grids,
                                learner.log_scale.defined() && learner.log_scale.numel() == 1};
  const auto backward = [source, quantizer = learner.quantizer](const at::Tensor& gradient) {
    if (const auto rule = RuleForCard(quantizer, gradient.device())) {
      return WeightGradients(source, gradient.contiguous(), *rule);
    }
    const UnroundedWeights on_host{source.weights.cpu(), source.channel_grids.cpu(),
                                   source.one_scale};
    return card::Upload(WeightGradients(on_host, gradient.contiguous().cpu(), quantizer),
                        gradient.device());
  };
  return WithGradient(QuantizeCentered(source.weights, channel_grids), {real, learner.log_scale},
                      backward);
}

at::Tensor ApplyToCodes(const Expression& function, Signal& x) {
  const AffineParams& input = x.grid();
  const at::Tensor& codes = x.codes();
  std::vector<float> results;
  std::vector<float> slopes;
  const double half_step = input.scale / 2;
  for (int32_t code = INT8_MIN; code <= INT8_MAX; ++code) {
    const double real = tare::Dequantize(code, input);
    const auto result = static_cast<float>(function(real));
    const auto slope = static_cast<float>(function(real + half_step) - function(real - half_step));
    results.push_back(std::isnan(result) ? 0 : result);
    slopes.push_back(std::isfinite(slope) ? slope : 0);
  }
  const auto backward =
      [codes, table = card::Upload(ToTensor(slopes), codes.device())](const at::Tensor& gradient) {
        return std::vector{LookUp(codes, table).mul_(gradient)};
      };
  return WithGradient(LookUp(codes, card::Upload(ToTensor(results), codes.device())), {x.tracked()},
                      backward);
}

}  // namespace tare::sim
