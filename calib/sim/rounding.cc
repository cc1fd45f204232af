#include "calib/sim/rounding.h"

#include <cmath>
#include <optional>
#include <utility>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/gpu/transfer.h"
#include "calib/sim/gradients.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

// Empty where the CPU has to do it: a program's own quantizer has no kernel.
std::optional<GradientRule> RuleForGpu(const Quantizer* quantizer, at::Device device) {
  return device.is_cpu() ? std::nullopt : FindRule(quantizer);
}

at::Tensor OnHost(const at::Tensor& tensor) { return tensor.defined() ? tensor.cpu() : tensor; }

at::Tensor AsHostFloats(const at::Tensor& tensor) {
  return tensor.contiguous().cpu().to(at::kFloat);
}

}  // namespace

std::vector<at::Tensor> Backward(const Unrounded& source, const AffineParams& grid,
                                 const Quantizer* quantizer, const at::Tensor& gradient) {
  const auto& [x, rescaling, bias, bounds] = source;
  if (const auto rule = RuleForGpu(quantizer, x.device())) {
    return ActivationGradients({x.contiguous(), rescaling, {}, bounds}, grid, gradient.contiguous(),
                               *rule);
  }
  const Unrounded on_host{
      AsHostFloats(x), {OnHost(rescaling.bias), OnHost(rescaling.multipliers)}, {}, bounds};
  auto gradients = ActivationGradients(on_host, grid, AsHostFloats(gradient), quantizer);
  gradients[0] = gradients[0].to(gradient.scalar_type());
  return gpu::Upload(gradients, x.device());
}

std::vector<at::Tensor> Backward(const UnroundedWeights& source, const Quantizer* quantizer,
                                 const at::Tensor& gradient) {
  if (const auto rule = RuleForGpu(quantizer, gradient.device())) {
    return WeightGradients(source, gradient.contiguous(), *rule);
  }
  UnroundedWeights on_host = source;
  on_host.weights = source.weights.cpu();
  on_host.channel_grids = source.channel_grids.cpu();
  return gpu::Upload(WeightGradients(on_host, AsHostFloats(gradient), quantizer),
                     gradient.device());
}

at::Tensor AsRounded(const at::Tensor& centered, Unrounded source, const AffineParams& grid,
                     const Learner& learner) {
  const std::vector<at::Tensor> inputs{source.x, std::exchange(source.bias, {}), learner.log_scale};
  source.x = source.x.detach();
  return WithGradient(
      centered, inputs,
      [source = std::move(source), grid, quantizer = learner.quantizer](
          const at::Tensor& gradient) { return Backward(source, grid, quantizer, gradient); });
}

at::Tensor TrackRoundedSum(Signal& a, Signal& b, const Bounds& bounds, const AffineParams& grid,
                           const Learner& learner) {
  const UnroundedSum source{a.codes().contiguous(), a.grid(), b.codes().contiguous(), b.grid(),
                            bounds};
  const auto backward = [source, grid, quantizer = learner.quantizer](const at::Tensor& gradient) {
    if (const auto rule = RuleForGpu(quantizer, gradient.device())) {
      return SumGradients(source, grid, gradient.contiguous(), *rule);
    }
    const UnroundedSum on_host{source.a.cpu(), source.a_grid, source.b.cpu(), source.b_grid,
                               source.bounds};
    return gpu::Upload(SumGradients(on_host, grid, AsHostFloats(gradient), quantizer),
                       gradient.device());
  };
  return WithGradient(StandIn(source.a, source.a.is_cpu() ? at::kFloat : gpu::GradientType()),
                      {a.tracked(), b.tracked(), learner.log_scale}, backward);
}

at::Tensor RoundActivations(const at::Tensor& real, const AffineParams& grid,
                            const Learner& learner) {
  return AsRounded(QuantizeCentered(real.detach(), grid), {real}, grid, learner);
}

at::Tensor RoundWeights(const at::Tensor& real, const at::Tensor& channel_grids,
                        const Learner& learner) {
  const UnroundedWeights source(real, channel_grids, learner);
  return WithGradient(QuantizeCentered(source.weights, channel_grids), {real, learner.log_scale},
                      [source, quantizer = learner.quantizer](const at::Tensor& gradient) {
                        return Backward(source, quantizer, gradient);
                      });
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
      [codes, table = gpu::Upload(ToTensor(slopes), codes.device())](const at::Tensor& gradient) {
        return std::vector{LookUp(codes, table).mul_(gradient)};
      };
  return WithGradient(LookUp(codes, gpu::Upload(ToTensor(results), codes.device())), {x.tracked()},
                      backward);
}

}  // namespace tare::sim
