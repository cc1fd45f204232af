#include <ATen/ops/_softmax_backward_data.h>

#include <algorithm>
#include <array>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/ops/sum_gradients.h"

namespace tare::sim {
namespace {

// A GPU rounds the operands of a gradient for its tensor cores, as between integer layers.
at::Tensor ForProducts(const at::Tensor& x) {
  return x.is_cpu() ? x.detach() : x.detach().to(gpu::GradientType());
}

at::Tensor AsLinear(const at::Tensor& fresh, const std::vector<at::Tensor>& inputs) {
  const auto backward =
      [x = ForProducts(inputs[0]), weights = ForProducts(inputs[Weighted::kWeights]),
       wanted = std::array{NeedsGradient(inputs[0]), NeedsGradient(inputs[1]),
                           NeedsGradient(inputs[2])}](const at::Tensor& gradient) {
        const at::Tensor rows = gradient.reshape({-1, weights.size(0)});
        const at::Tensor rounded = rows.to(weights.scalar_type());
        return std::vector{wanted[0] ? rounded.mm(weights).view(x.sizes()) : at::Tensor(),
                           wanted[1] ? rounded.t().mm(x.reshape({rows.size(0), -1})) : at::Tensor(),
                           wanted[2] ? rows.sum(0) : at::Tensor()};
      };
  return WithGradient(fresh, inputs, backward);
}

// Autograd sums a gradient over the axes that its input was broadcast along.
at::Tensor AsMatMul(const at::Tensor& fresh, const at::Tensor& a, const at::Tensor& b) {
  return WithGradient(fresh, {a, b}, [a = a.detach(), b = b.detach()](const at::Tensor& gradient) {
    return std::vector{gradient.matmul(b.mT()), a.mT().matmul(gradient)};
  });
}

}  // namespace

// The layers that take longest are spared a second forward pass.
at::Tensor WithFloatGradients(const at::Tensor& fresh, const Op& op, const Call& call) {
  const std::vector<at::Tensor>& inputs = call.inputs;
  if (std::ranges::none_of(inputs, NeedsGradient)) return fresh;
  if (As<FullyConnected>(op) != nullptr && *BoundsOf(op) == Bounds{})
    return AsLinear(fresh, inputs);
  if (const auto* conv = As<Conv>(op); conv != nullptr && fresh.is_cpu())
    return AsConvolution(*conv, fresh, inputs);
  if (As<MatMul>(op) != nullptr && inputs[0].dim() == inputs[1].dim())
    return AsMatMul(fresh, inputs[0], inputs[1]);
  if (const auto* attention = As<Attention>(op))
    return WithAttentionGradients(fresh, *attention, call);
  if (As<Softmax>(op) != nullptr) {
    return WithGradient(fresh, inputs, [y = fresh](const at::Tensor& gradient) {
      return std::vector{at::_softmax_backward_data(gradient, y, -1, at::kFloat)};
    });
  }
  return WithGradient(fresh, {ApplyFloat(op, call)},
                      [](const at::Tensor& gradient) { return std::vector{gradient}; });
}

}  // namespace tare::sim
