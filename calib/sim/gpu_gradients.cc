#include "calib/sim/gpu/kernels.h"
#include "calib/sim/gradients.h"

namespace tare::sim {

std::vector<at::Tensor> ActivationGradients(const Unrounded& source, const AffineParams& grid,
                                            const at::Tensor& gradient, const GradientRule& rule) {
  const at::Tensor& x = source.x;
  const int64_t channels = source.channels();
  std::vector gradients{
      gradient.new_empty(x.sizes()),
      source.rescaling.bias.defined() ? x.new_empty({channels}, at::kFloat) : at::Tensor(),
      x.new_empty({1}, at::kFloat)};
  const gpu::Addresses on(x.device());
  const auto launch = [&]<typename Gradient, typename X = int32_t>() {
    gpu::Launch(
        cuda::ActivationGradientPass<X, Gradient>{
            .rows = x.numel() / channels,
            .channels = channels,
            .x = on.Of<X>(x),
            .gradient = on.Of<Gradient>(gradient),
            .bias = on.Of<int32_t>(source.rescaling.bias),
            .multipliers = on.Of<float>(source.rescaling.multipliers),
            .grid = grid,
            .bounds = source.bounds,
            .rule = rule,
            .sharing = x.numel() / x.size(0),
            .x_gradient = on.Of<Gradient>(gradients[0]),
            .bias_gradient = on.Of<float>(gradients[1]),
            .log_scale_gradient = on.Of<float>(gradients[2])},
        x.device());
  };
  if (x.is_floating_point()) {
    launch.operator()<float, float>();
  } else {
    gpu::WithGradientType(gradient.scalar_type(), launch);
  }
  return gradients;
}

std::vector<at::Tensor> SumGradients(const UnroundedSum& source, const AffineParams& grid,
                                     const at::Tensor& gradient, const GradientRule& rule) {
  std::vector gradients{gradient.new_empty(gradient.sizes()), gradient.new_empty(gradient.sizes()),
                        gradient.new_empty({1}, at::kFloat)};
  const gpu::Addresses on(gradient.device());
  gpu::WithGradientType(gradient.scalar_type(), [&]<typename Gradient>() {
    gpu::Launch(cuda::AddGradientPass<Gradient>{.count = gradient.numel(),
                                                .a = on.Of<int8_t>(source.a),
                                                .a_grid = source.a_grid,
                                                .b = on.Of<int8_t>(source.b),
                                                .b_grid = source.b_grid,
                                                .gradient = on.Of<Gradient>(gradient),
                                                .grid = grid,
                                                .bounds = source.bounds,
                                                .rule = rule,
                                                .sharing = gradient.numel() / gradient.size(0),
                                                .a_gradient = on.Of<Gradient>(gradients[0]),
                                                .b_gradient = on.Of<Gradient>(gradients[1]),
                                                .log_scale_gradient = on.Of<float>(gradients[2])},
                gradient.device());
  });
  return gradients;
}

std::vector<at::Tensor> WeightGradients(const UnroundedWeights& source, const at::Tensor& gradient,
                                        const GradientRule& rule) {
  const at::Tensor& weights = source.weights;
  const int64_t rows = weights.size(0);
  std::vector gradients{weights.new_empty(weights.sizes()),
                        weights.new_empty({source.one_scale ? 1 : rows})};
  const gpu::Addresses on(weights.device());
  gpu::WithGradientType(gradient.scalar_type(), [&]<typename Gradient>() {
    gpu::Launch(
        cuda::WeightGradientPass<Gradient>{.rows = rows,
                                           .depth = weights.numel() / rows,
                                           .weights = on.Of<float>(weights),
                                           .gradient = on.Of<Gradient>(gradient),
                                           .grids = on.Of<AffineParams>(source.channel_grids),
                                           .rule = rule,
                                           .one_scale = source.one_scale,
                                           .weight_gradient = on.Of<float>(gradients[0]),
                                           .log_scale_gradient = on.Of<float>(gradients[1])},
        weights.device());
  });
  return gradients;
}

}  // namespace tare::sim
