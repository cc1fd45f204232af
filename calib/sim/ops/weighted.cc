#include <ATen/ops/cat.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/bounds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/exact_sums.h"
#include "calib/sim/ops/gpu_sums.h"
#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/ops/window.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

at::Tensor FloatWeighted(const auto& op, const Call& call) {
  return Clamped(WeightedSums(op, call.inputs[0], call.inputs[Weighted::kWeights],
                              call.inputs[Weighted::kBias], call.allows_tf32),
                 op.bounds);
}

ExactKernel ExactWeighted(const auto& op, const Frozen& frozen) {
  const AffineParams input = frozen.input_grids[0];
  const AffineParams output = Bounded(frozen.output_grid, op.bounds);
  std::vector<float> multipliers;
  for (const AffineParams& channel : frozen.channel_grids) {
    multipliers.push_back(ProductMultiplier(input.scale, channel.scale, output.scale));
  }
  const at::Tensor& weights = frozen.constants[0];
  const at::Tensor& bias = frozen.constants[1];
  const Rescaling rescaling{bias, gpu::Upload(ToTensor(multipliers), bias.device())};
  if (!weights.is_cpu()) {
    const auto sums = std::make_shared<GpuSums>(op);
    return [=, layer = sums->Pack(weights, rescaling, input)](const Call& call) {
      return sums->Run(call.inputs[0], layer, output).codes;
    };
  }
  return [=, sums = ExactSums(op, frozen.channel_grids).With(weights, input)](const Call& call) {
    const OffsetSums exact = sums(call.inputs[0]);
    return RequantizeChannels(exact.values, {exact.Offset(rescaling.bias), rescaling.multipliers},
                              output);
  };
}

}  // namespace

at::Tensor Float(const Conv& op, const Call& call) {
  const at::Tensor& weights = call.inputs[Weighted::kWeights];
  if (weights.is_cpu() || !IsDepthwise(op, weights) ||
      std::ranges::any_of(call.inputs, NeedsGradient)) {
    return FloatWeighted(op, call);
  }
  // cuDNN would first compile a kernel for each shape, which takes seconds for a model.
  return InOrder(op, call);
}

at::Tensor InOrder(const Conv& op, const Call& call) {
  const at::Tensor& weights = call.inputs[Weighted::kWeights];
  const at::Tensor& bias = call.inputs[Weighted::kBias];
  if (IsDepthwise(op, weights))
    return DepthwiseInOrder(op.window, call.inputs[0], weights, bias, op.bounds);
  const at::Tensor filters =
      weights.reshape({op.groups, weights.size(0) / op.groups, -1}).mT().contiguous();
  at::Tensor images = ToImages(call.inputs[0]);
  PadImages(images, op.window, 0, /*native=*/false);
  const at::Tensor windows =
      WindowsOf(op.window, FromImages(images, 1))[0].unflatten(-1, {op.groups, -1});
  // The copies of the windows are several times as large as the input.
  constexpr int64_t kMostElements = int64_t{1} << 26;
  std::vector<at::Tensor> parts;
  for (const at::Tensor& some : windows.split(kMostElements / windows[0].numel() + 1)) {
    const at::Tensor rows = some.movedim(-2, 0).reshape({op.groups, -1, filters.size(1)});
    parts.push_back(
        ProductInOrder(rows, filters, bias.view({op.groups, -1}), op.bounds).transpose(0, 1));
  }
  return (parts.size() == 1 ? parts[0] : at::cat(parts)).reshape(call.output_sizes);
}

at::Tensor InOrder(const FullyConnected& op, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  return ProductInOrder(x.reshape({1, -1, x.size(-1)}),
                        call.inputs[Weighted::kWeights].t().unsqueeze(0),
                        call.inputs[Weighted::kBias], op.bounds)
      .view(call.output_sizes);
}

at::Tensor InOrder(const ChannelAffine& op, const Call& call) {
  // As on the device, adding 0 drops the sign of a zero.
  return Float(op, call).add_(0);
}

at::Tensor Float(const FullyConnected& op, const Call& call) { return FloatWeighted(op, call); }
at::Tensor Float(const ChannelAffine& op, const Call& call) { return FloatWeighted(op, call); }

ExactKernel Exact(const Conv& op, const Frozen& frozen) { return ExactWeighted(op, frozen); }
ExactKernel Exact(const FullyConnected& op, const Frozen& frozen) {
  return ExactWeighted(op, frozen);
}
ExactKernel Exact(const ChannelAffine& op, const Frozen& frozen) {
  return ExactWeighted(op, frozen);
}

}  // namespace tare::sim
