#ifndef TARE_SDK_OPS_WEIGHTED_H_
#define TARE_SDK_OPS_WEIGHTED_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include "sdk/arith/affine.h"
#include "sdk/arith/window.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// How an input is quantized anew on each call. docs/reference/arithmetic.md has the formulas.
struct DynamicRule {
  // The values are stored in .tare files.
  enum class Mode : uint8_t { kPerRow, kPerTensor, kOnnx };

  Mode mode = Mode::kPerRow;
  // The per-row mode has 8 bits, and no choice of the rest.
  int32_t bits = 8;
  bool is_signed = false;
  bool reduce_range = false;

  bool operator==(const DynamicRule&) const = default;
};

// What the operators with weights and a bias have in common. Each computes
//   clamp(batch_norm(weights . x + bias), bounds)
// with channels on the last axis. The inputs after x are constants whose first axis is the output
// channel.
struct Weighted {
  // Positions among the node's inputs.
  static constexpr size_t kWeights = 1;
  static constexpr size_t kBias = 2;
  static constexpr size_t kGamma = 3;
  static constexpr size_t kBeta = 4;
  static constexpr size_t kMean = 5;
  static constexpr size_t kVariance = 6;

  Bounds bounds;
  // Set if a batch norm is folded in. Its parameters stay inputs of their own until the model is
  // frozen, so that training can use them.
  std::optional<float> batch_norm_epsilon;
  // Only of a convolution or a linear layer.
  std::optional<DynamicRule> dynamic;

 protected:
  Status CheckDynamic() const {
    return Demand(!dynamic || (dynamic->bits >= 2 && dynamic->bits <= 16),
                  "its dynamic input has fewer than 2 bits, or more than 16");
  }

  static constexpr OpTraits TraitsWith(Layout layout) {
    return {.roles = {OperandRole::kData, OperandRole::kWeights, OperandRole::kBias},
            .layout = layout,
            .quant_rule = QuantRule::kWeighted};
  }

  template <typename Size>
  static Status CheckConstants(InputShapes<Size> inputs, size_t weights_rank) {
    const BasicShape<Size>& weights = inputs[kWeights];
    if (weights.size() != weights_rank)
      return Misfit({"its weights are ", weights, ", but must have ", weights_rank, " axes"});
    for (const BasicShape<Size>& each : inputs.subspan(kBias)) {
      if (each.size() != 1 || each[0] != weights[0])
        return Misfit({"it has ", weights[0], " output channels, but a parameter of shape ", each});
    }
    return {};
  }

  template <typename Size>
  static Result<BasicShape<Size>> MapChannels(BasicShape<Size> input, const Size& from,
                                              const Size& to) {
    if (input.empty() || !MayEqual(input.back(), from)) {
      return Misfit({"its weights are for ", from, " channels, but its input has ",
                     input.empty() ? Phrase("no axis") : Phrase(input.back())});
    }
    input.back() = to;
    return input;
  }
};

// Convolution of an NHWC tensor, padded with zeros. Weights are
// [output channels, height, width, input channels / groups].
struct Conv : Weighted {
  static constexpr std::string_view kName = "conv";
  static constexpr OpTraits kTraits = TraitsWith(Layout::kImage);

  Window2d window;
  int32_t groups = 1;

  static auto Fields(auto& op) { return std::tie(op.window, op.groups, op.bounds, op.dynamic); }

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(CheckConstants(inputs, 4));
    const BasicShape<Size>& weights = inputs[kWeights];
    if (weights[1] != window.height.size || weights[2] != window.width.size) {
      return Misfit({"its window is ", window.height.size, "x", window.width.size,
                     ", but its weights are ", weights[1], "x", weights[2]});
    }
    if (groups < 1 || weights[0].factor() % groups != 0)
      return Misfit({groups, " groups do not divide its ", weights[0], " output channels"});
    TARE_ASSIGN_OR_RETURN(BasicShape<Size> output, SlideWindow(window, inputs[0]));
    return MapChannels(std::move(output), weights[3] * groups, weights[0]);
  }

  Status Check() const {
    TARE_RETURN_IF_ERROR(CheckDynamic());
    return CheckWindowSize(window);
  }
};

// A matrix multiplication over the last axis. Weights are [outputs, inputs].
struct FullyConnected : Weighted {
  static constexpr std::string_view kName = "fully_connected";
  static constexpr OpTraits kTraits = TraitsWith(Layout::kFixed);

  static auto Fields(auto& op) { return std::tie(op.bounds, op.dynamic); }

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(CheckConstants(inputs, 2));
    return MapChannels(inputs[0], inputs[kWeights][1], inputs[kWeights][0]);
  }

  Status Check() const { return CheckDynamic(); }
};

// Scales and shifts each channel: a batch norm with nothing to fold into, or arithmetic with a
// per-channel constant. Weights are [channels, 1].
struct ChannelAffine : Weighted {
  static constexpr std::string_view kName = "channel_affine";
  static constexpr OpTraits kTraits = TraitsWith(Layout::kFixed);

  static auto Fields(auto& op) { return std::tie(op.bounds); }

  template <typename Size>
  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(CheckConstants(inputs, 2));
    const BasicShape<Size>& weights = inputs[kWeights];
    if (weights[1] != 1) return Misfit({"its weights are ", weights, ", not one to a channel"});
    return MapChannels(inputs[0], weights[0], weights[0]);
  }
};

}  // namespace tare

#endif  // TARE_SDK_OPS_WEIGHTED_H_
