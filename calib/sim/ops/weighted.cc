#include "calib/card/transfer.h"
#include "calib/sim/ops/bounds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

at::Tensor FloatWeighted(const auto& op, const Call& call) {
  return Clamped(WeightedSums(op, call.inputs[0], call.inputs[Weighted::kWeights],
                              call.inputs[Weighted::kBias]),
                 op.bounds);
}

ExactKernel ExactWeighted(const Weighted& op, const Frozen& frozen) {
  const AffineParams input = frozen.input_grids[0];
  const AffineParams output = Bounded(frozen.output_grid, op.bounds);
  std::vector<float> multipliers;
  for (const AffineParams& channel : frozen.channel_grids) {
    multipliers.push_back(ProductMultiplier(input.scale, channel.scale, output.scale));
  }
  const at::Tensor& bias = frozen.constants[1];
  const Rescaling rescaling{bias, card::Upload(ToTensor(multipliers), bias.device())};
  return [=, sums = frozen.sums->With(frozen.constants[0], input)](const Call& call) {
    const OffsetSums exact = sums(call.inputs[0]);
    return RequantizeChannels(exact.values, {exact.Offset(rescaling.bias), rescaling.multipliers},
                              output);
  };
}

}  // namespace

at::Tensor Float(const Conv& op, const Call& call) { return FloatWeighted(op, call); }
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
