#include <ATen/Context.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/maximum.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "calib/sim/ops/bounds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/ops/window.h"

namespace tare::sim {
namespace {

using Bias = std::optional<at::Tensor>;

at::Tensor Sums(const Conv& op, const at::Tensor& x, const at::Tensor& weights, const Bias& bias) {
  // NNPACK's Winograd kernels round, even on whole numbers.
  [[maybe_unused]] static const bool kNnpackOff =
      (at::globalContext().setUserEnabledNNPACK(false), true);
  at::Tensor images = ToImages(x);
  auto strides = Both(op.window, &WindowAxis::stride);
  // With AVX-512, oneDNN can leave a single column of output unwritten if it has a stride.
  const WindowAxis& width = op.window.width;
  const bool one_column = width.stride > 1 && images.size(3) + width.pad_before + width.pad_after <
                                                  width.Extent() + width.stride;
  const auto padding = PadImages(images, op.window, 0, /*native=*/!one_column);
  if (one_column) {
    images = images.narrow(3, 0, width.Extent());
    strides[1] = 1;
  }
  return FromImages(at::conv2d(images, weights.permute({0, 3, 1, 2}), bias, strides, padding,
                               Both(op.window, &WindowAxis::dilation), op.groups),
                    x.size(0));
}

at::Tensor Sums(const FullyConnected& /*op*/, const at::Tensor& x, const at::Tensor& weights,
                const Bias& bias) {
  return at::linear(x, weights, bias);
}

at::Tensor Sums(const ChannelAffine& /*op*/, const at::Tensor& x, const at::Tensor& weights,
                const Bias& bias) {
  const at::Tensor scaled = x.mul(weights.squeeze(1));
  return bias ? scaled.add_(*bias) : scaled;
}

at::Tensor FloatWeighted(const auto& op, const Call& call) {
  return Clamped(
      Sums(op, call.inputs[0], call.inputs[Weighted::kWeights], call.inputs[Weighted::kBias]),
      op.bounds);
}

// The weights as floats, cut along their input channels into parts that each sum
// exactly. Where a few parts do not suffice, float64 is cheaper.
std::vector<at::Tensor> SplitExactly(const at::Tensor& weights, const AffineParams& input) {
  constexpr int64_t kMostParts = 16;
  for (int64_t count = 1; count <= std::min(kMostParts, weights.size(-1)); count *= 2) {
    std::vector<at::Tensor> parts = weights.chunk(count, -1);
    if (std::ranges::all_of(parts, [&](const auto& part) { return SumsFitFloat(part, input); })) {
      for (at::Tensor& part : parts) part = part.to(at::kFloat).contiguous();
      return parts;
    }
  }
  return {weights.to(at::kDouble)};
}

at::Tensor ExactSums(const auto& op, const at::Tensor& centered,
                     const std::vector<at::Tensor>& parts, int64_t groups) {
  if (parts.size() == 1 && parts[0].scalar_type() == at::kFloat) {
    return Sums(op, centered, parts[0], std::nullopt);
  }
  const at::Tensor grouped = centered.to(parts[0].scalar_type()).unflatten(-1, {groups, -1});
  at::Tensor total;
  int64_t first = 0;
  for (const at::Tensor& part : parts) {
    const at::Tensor x = grouped.narrow(-1, first, part.size(-1)).flatten(-2).contiguous();
    const at::Tensor sums = Sums(op, x, part, std::nullopt).to(at::kInt);
    total = total.defined() ? total.add_(sums) : sums;
    first += part.size(-1);
  }
  return total;
}

ExactKernel ExactWeighted(const auto& op, const Frozen& frozen, int64_t groups) {
  const AffineParams input = frozen.input_grids[0];
  const AffineParams output = Bounded(frozen.output_grid, op.bounds);
  const std::vector<float> multipliers = ChannelMultipliers(input, frozen.channel_grids, output);
  return [=, parts = SplitExactly(frozen.constants[0], input),
          bias = frozen.constants[1]](const Call& call) {
    return RequantizeChannels(ExactSums(op, Center(call.inputs[0], input), parts, groups),
                              {bias.const_data_ptr<int32_t>(), multipliers.size()}, multipliers,
                              output);
  };
}

}  // namespace

at::Tensor WeightedSums(const Op& op, const at::Tensor& x, const at::Tensor& weights) {
  if (const auto* conv = As<Conv>(op)) return Sums(*conv, x, weights, std::nullopt);
  if (const auto* dense = As<FullyConnected>(op)) return Sums(*dense, x, weights, std::nullopt);
  return Sums(std::get<ChannelAffine>(op), x, weights, std::nullopt);
}

bool SumsFitFloat(const at::Tensor& weights, const AffineParams& input) {
  const at::Tensor rows = weights.flatten(1);
  const at::Tensor positive = rows.clamp_min(0).sum(1, /*keepdim=*/false, at::kLong);
  const at::Tensor negative = rows.clamp_max(0).sum(1, /*keepdim=*/false, at::kLong).neg();
  const int64_t high = input.max - input.zero_point;
  const int64_t low = input.zero_point - input.min;
  const at::Tensor worst =
      at::maximum(positive.mul(high).add(negative, low), negative.mul(high).add(positive, low));
  return worst.max().item<int64_t>() <= int64_t{1} << 24;
}

std::vector<float> ChannelMultipliers(const AffineParams& input,
                                      std::span<const AffineParams> channel_grids,
                                      const AffineParams& output) {
  std::vector<float> multipliers;
  for (const AffineParams& channel : channel_grids) {
    multipliers.push_back(ProductMultiplier(input.scale, channel.scale, output.scale));
  }
  return multipliers;
}

at::Tensor Float(const Conv& op, const Call& call) { return FloatWeighted(op, call); }
at::Tensor Float(const FullyConnected& op, const Call& call) { return FloatWeighted(op, call); }
at::Tensor Float(const ChannelAffine& op, const Call& call) { return FloatWeighted(op, call); }

ExactKernel Exact(const Conv& op, const Frozen& frozen) {
  return ExactWeighted(op, frozen, op.groups);
}
ExactKernel Exact(const FullyConnected& op, const Frozen& frozen) {
  return ExactWeighted(op, frozen, 1);
}
ExactKernel Exact(const ChannelAffine& op, const Frozen& frozen) {
  return ExactWeighted(op, frozen, frozen.constants[0].size(0));
}

}  // namespace tare::sim
