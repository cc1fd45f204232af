#include <algorithm>
#include <memory>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/bounds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/exact_sums.h"
#include "calib/sim/ops/gpu_sums.h"
#include "calib/sim/ops/gpu_windows.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/ops/sums.h"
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
  return FloatDepthwiseOnGpu(op.window, call.inputs[0], weights,
                             call.inputs[Weighted::kBias].contiguous(), op.bounds);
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
