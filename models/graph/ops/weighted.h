#ifndef TARE_MODELS_GRAPH_OPS_WEIGHTED_H_
#define TARE_MODELS_GRAPH_OPS_WEIGHTED_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "models/graph/ops/rule.h"
#include "sdk/arith/affine.h"
#include "sdk/arith/window.h"

namespace tare {

// What the operators with weights have in common. Each computes
//   clamp(batch_norm(weights . x + bias), bounds)
// with channels on the last axis. The inputs after x are constants whose first
// axis is the output channel.
struct Weighted {
  static constexpr QuantRule kQuantRule = QuantRule::kWeighted;

  // Positions among the node's inputs.
  static constexpr size_t kWeights = 1;
  static constexpr size_t kBias = 2;
  static constexpr size_t kGamma = 3;
  static constexpr size_t kBeta = 4;
  static constexpr size_t kMean = 5;
  static constexpr size_t kVariance = 6;

  Bounds bounds;
  // Set if a batch norm is folded in. Its parameters stay inputs of their own
  // until the model is frozen, so that training can use them.
  std::optional<float> batch_norm_epsilon;
};

// Convolution of an NHWC tensor, padded with zeros. Weights are
// [output channels, height, width, input channels / groups].
struct Conv : Weighted {
  static constexpr std::string_view kName = "conv";

  Window2d window;
  int32_t groups = 1;
};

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

// A matrix product over the last axis. Weights are [outputs, inputs]. It is hybrid if they have
// grids and its output has none: its input then has a grid, or else is quantized dynamically.
struct FullyConnected : Weighted {
  static constexpr std::string_view kName = "fully_connected";
  std::optional<DynamicRule> dynamic;
};

// Scales and shifts each channel: a batch norm with nothing to fold into, or
// arithmetic with a per-channel constant. Weights are [channels, 1].
struct ChannelAffine : Weighted {
  static constexpr std::string_view kName = "channel_affine";
};

Result<Shape> InferShape(const Conv& op, InputShapes inputs);
Result<Shape> InferShape(const FullyConnected& op, InputShapes inputs);
Result<Shape> InferShape(const ChannelAffine& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_WEIGHTED_H_
