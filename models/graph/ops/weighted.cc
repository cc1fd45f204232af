#include "models/graph/ops/weighted.h"

#include <fmt/format.h>

#include <utility>

#include "models/graph/ops/window.h"

namespace tare {
namespace {

Status CheckConstants(const Weighted& op, InputShapes inputs, size_t weights_rank) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(
      inputs, (op.batch_norm_epsilon ? Weighted::kVariance : Weighted::kBias) + 1));
  const Shape& weights = inputs[Weighted::kWeights];
  if (weights.size() != weights_rank) {
    return InvalidModel(
        fmt::format("its weights are {}, but must have {} axes", ToString(weights), weights_rank));
  }
  for (const Shape& per_channel : inputs.subspan(Weighted::kBias)) {
    if (per_channel != Shape{weights[0]}) {
      return InvalidModel(fmt::format("it has {} output channels, but a parameter of shape {}",
                                      weights[0].ToString(), ToString(per_channel)));
    }
  }
  return {};
}

Result<Shape> MapChannels(Shape input, const Dim& from, const Dim& to) {
  if (input.empty() || !MayEqual(input.back(), from)) {
    return InvalidModel(fmt::format("its weights are for {} channels, but its input has {}",
                                    from.ToString(),
                                    input.empty() ? "no axis" : input.back().ToString()));
  }
  input.back() = to;
  return input;
}

}  // namespace

Result<Shape> InferShape(const Conv& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(CheckConstants(op, inputs, 4));
  const Shape& weights = inputs[Weighted::kWeights];
  if (weights[1] != op.window.height.size || weights[2] != op.window.width.size) {
    return InvalidModel(fmt::format("its window is {}x{}, but its weights are {}x{}",
                                    op.window.height.size, op.window.width.size,
                                    weights[1].ToString(), weights[2].ToString()));
  }
  if (op.groups < 1 || !DivideExactly(weights[0], op.groups)) {
    return InvalidModel(fmt::format("{} groups do not divide its {} output channels", op.groups,
                                    weights[0].ToString()));
  }
  TARE_ASSIGN_OR_RETURN(Shape output, SlideWindow(op.window, inputs[0]));
  return MapChannels(std::move(output), weights[3] * op.groups, weights[0]);
}

Result<Shape> InferShape(const FullyConnected& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(CheckConstants(op, inputs, 2));
  const Shape& weights = inputs[Weighted::kWeights];
  return MapChannels(inputs[0], weights[1], weights[0]);
}

Result<Shape> InferShape(const ChannelAffine& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(CheckConstants(op, inputs, 2));
  const Shape& weights = inputs[Weighted::kWeights];
  if (weights[1] != 1) {
    return InvalidModel(fmt::format("its weights are {}, not one to a channel", ToString(weights)));
  }
  return MapChannels(inputs[0], weights[0], weights[0]);
}

}  // namespace tare
