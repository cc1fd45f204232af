#include "tests/support/fusion_case.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <utility>

namespace tare::test {
namespace {

using draft::ElementType;

constexpr AffineParams kInput{.scale = 1, .zero_point = -7};
constexpr AffineParams kBetween{.scale = 0.5f, .zero_point = 11};
constexpr AffineParams kSlopes{.scale = 0.013f, .zero_point = -20};
constexpr AffineParams kOutput{.scale = 0.37f, .zero_point = -31};
// The PRelu's upper bound, which is 135 steps of the output.
constexpr float kMost = 50;
constexpr int32_t kMostValue = 104;

int8_t Round(float steps, int32_t zero_point, int32_t most) {
  return static_cast<int8_t>(std::clamp<int64_t>(std::lrint(steps) + zero_point, -128, most));
}

template <typename T>
uint32_t AddConstant(draft::Draft& model, draft::Shape shape, const std::vector<T>& values) {
  return model.AddConstant(sizeof(T) == 1 ? ElementType::Int8 : ElementType::Int32,
                           std::move(shape), std::as_bytes(std::span(values)));
}

}  // namespace

std::vector<int8_t> RandomValues(size_t count, uint32_t seed) {
  std::minstd_rand random(seed);
  std::vector<int8_t> values(count);
  for (int8_t& value : values) value = static_cast<int8_t>(random() % 255 - 127);
  return values;
}

FusionCase::FusionCase(const ConvShape& shape, Follower follower)
    : shape_(shape), follower_(follower) {
  const int32_t taps = shape.window * shape.window * shape.inputs / shape.groups;
  weights_ = RandomValues(shape.outputs * taps, 1);
  for (const int8_t value : RandomValues(shape.outputs, 2)) bias_.push_back(20 * value);
  // This spreads the results over all of int8.
  weight_scale_ = 0.005f / std::sqrt(static_cast<float>(taps));
  const int32_t counts[] = {256, 1, shape.outputs, shape.side};
  operand_ = RandomValues(counts[static_cast<size_t>(follower)], 3);
}

draft::Draft FusionCase::Model() const {
  const auto& [name, side, inputs, outputs, window, groups, dilation] = shape_;
  draft::Draft model;
  const uint32_t x = model.AddInput({1, side, side, inputs}, kInput);
  model.NameAxis(x, 0, 1);
  const uint32_t w = AddConstant(model, {outputs, window, window, inputs / groups}, weights_);
  model.tensors[w]->scales.assign(outputs, weight_scale_);
  const uint32_t b = AddConstant(model, {outputs}, bias_);
  const int32_t pad = window / 2 * dilation;
  const draft::WindowAxis axis(window, /*stride=*/1, dilation, pad, pad);
  draft::ConvT conv;
  conv.window = std::make_unique<draft::Window>(axis, axis);
  conv.groups = groups;
  const uint32_t between = model.AddNode(std::move(conv), {x, w, b}, 4, kBetween);

  draft::Shape shape = {static_cast<int32_t>(operand_.size())};
  if (follower_ == Follower::kColumnSlopes) shape.push_back(1);
  const uint32_t operand = AddConstant(model, shape, operand_);
  if (follower_ == Follower::kTable) {
    draft::LookupTableT table;
    table.expression.emplace_back();
    model.AddOutput(model.AddNode(std::move(table), {between, operand}, 4, kOutput));
  } else {
    model.SetGrid(operand, kSlopes);
    draft::PReluT prelu;
    prelu.bounds = std::make_unique<draft::Bounds>(-INFINITY, kMost);
    model.AddOutput(model.AddNode(std::move(prelu), {between, operand}, 4, kOutput));
  }
  model.dimensions[0]->name = "batch";
  model.inputs[0]->name = "x";
  model.outputs[0]->name = "y";
  model.nodes[0]->name = "conv";
  model.nodes[1]->name = "activation";
  return model;
}

std::vector<int8_t> FusionCase::Convolve(std::span<const int8_t> x) const {
  const auto& [name, side, inputs, outputs, window, groups, dilation] = shape_;
  const int32_t depth = inputs / groups;
  std::vector<int8_t> y(x.size() / inputs * outputs);
  for (int32_t i = 0; i < std::ssize(y); ++i) {
    const int32_t channel = i % outputs;
    const int32_t pixel = i / outputs;
    int32_t sum = bias_[channel];
    for (int32_t tap = 0; tap < window * window; ++tap) {
      const int32_t row = pixel / side % side + (tap / window - window / 2) * dilation;
      const int32_t column = pixel % side + (tap % window - window / 2) * dilation;
      if (row < 0 || row >= side || column < 0 || column >= side) continue;
      const int8_t* from = &x[((pixel / side / side * side + row) * side + column) * inputs +
                              channel / (outputs / groups) * depth];
      const int8_t* weights = &weights_[(channel * window * window + tap) * depth];
      for (int32_t c = 0; c < depth; ++c) sum += (from[c] - kInput.zero_point) * weights[c];
    }
    const float multiplier = kInput.scale * weight_scale_ / kBetween.scale;
    y[i] = Round(static_cast<float>(sum) * multiplier, kBetween.zero_point, 127);
  }
  return y;
}

std::vector<int8_t> FusionCase::Activate(std::vector<int8_t> values) const {
  for (size_t i = 0; i < values.size(); ++i) {
    if (follower_ == Follower::kTable) {
      values[i] = operand_[values[i] + 128];
      continue;
    }
    const size_t slope = follower_ == Follower::kColumnSlopes ? i / shape_.outputs : i;
    float x = static_cast<float>(values[i] - kBetween.zero_point) * kBetween.scale;
    if (x < 0) {
      x *= static_cast<float>(operand_[slope % operand_.size()] - kSlopes.zero_point) *
           kSlopes.scale;
    }
    values[i] = Round(x * (1 / kOutput.scale), kOutput.zero_point, kMostValue);
  }
  return values;
}

}  // namespace tare::test
