#include "tests/support/device_models.h"

#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace tare::test {
namespace {

using draft::Draft;
using draft::ElementType;

template <typename T>
uint32_t AddConstant(Draft& model, ElementType type, const draft::Shape& shape,
                     const std::vector<T>& elements) {
  return model.AddConstant(type, shape, std::as_bytes(std::span(elements)));
}

template <typename Operator>
uint32_t AddWeighted(Draft& model, Operator op, uint32_t x, const draft::Shape& shape) {
  const size_t count = std::reduce(shape.begin(), shape.end(), size_t{1}, std::multiplies());
  const size_t rank = model.tensors[x]->shape.size();
  const int32_t outputs = shape.front();
  if (model.tensors[x]->type == ElementType::Float32) {
    const uint32_t w = AddConstant(model, ElementType::Float32, shape, std::vector(count, 1.0f));
    const uint32_t b =
        AddConstant(model, ElementType::Float32, {outputs}, std::vector<float>(outputs));
    return model.AddNode(std::move(op), {x, w, b}, rank, std::nullopt);
  }
  const uint32_t w = AddConstant(model, ElementType::Int8, shape, std::vector<int8_t>(count, 1));
  model.tensors[w]->scales.assign(outputs, 1.0f);
  const uint32_t b =
      AddConstant(model, ElementType::Int32, {outputs}, std::vector<int32_t>(outputs));
  return model.AddNode(std::move(op), {x, w, b}, rank, AffineParams{});
}

}  // namespace

Draft LinearModel() {
  Draft model;
  const uint32_t x = model.AddInput({1, 3}, AffineParams{.scale = 0.5f});
  model.NameAxis(x, 0, 1);
  model.dimensions[0]->name = "batch";
  const uint32_t w = AddConstant<int8_t>(model, ElementType::Int8, {2, 3}, {1, 2, 3, -1, 0, 0});
  model.tensors[w]->scales = {1, 1};
  const uint32_t b = AddConstant<int32_t>(model, ElementType::Int32, {2}, {20, 0});
  model.AddOutput(
      model.AddNode(draft::FullyConnectedT(), {x, w, b}, 2, AffineParams{.zero_point = 5}));
  model.inputs[0]->name = "x";
  model.outputs[0]->name = "y";
  model.nodes[0]->name = "linear";
  auto& property = *model.metadata.emplace_back(std::make_unique<draft::PropertyT>());
  property.key = "author";
  property.value = "Zoë";
  return model;
}

draft::Draft RunningSumModel(bool in_place) {
  draft::Draft model;
  const uint32_t x = model.AddInput({1}, std::nullopt);
  const uint32_t total = model.AddInput({1}, std::nullopt);
  model.NameAxis(model.AddInput({1}, std::nullopt), 0, 1);
  const uint32_t y = model.AddNode(draft::AddT(), {x, total}, /*rank=*/1, std::nullopt);
  model.AddOutput(y);
  model.AddOutput(in_place ? model.AddNode(draft::AddT(), {y, x}, /*rank=*/1, std::nullopt) : y);
  for (size_t i = 0; const char* name : {"x", "total", "unused"}) model.inputs[i++]->name = name;
  for (size_t i = 0; const char* name : {"y", "next"}) model.outputs[i++]->name = name;
  model.states = {{/*_input=*/1, /*_output=*/1}};
  return model;
}

draft::Draft DecoderModel(int32_t capacity, float scale) {
  draft::Draft model;
  const uint32_t x = model.AddInput({1, 1, 1, kDecoderWidth}, std::nullopt);
  model.NameAxis(x, /*axis=*/1, /*default_size=*/1);
  const uint32_t encoded = model.AddInput({1, 1, 1, kDecoderWidth}, std::nullopt);
  model.NameAxis(encoded, /*axis=*/1, /*default_size=*/2);
  const uint32_t mask =
      model.AddConstant(draft::ElementType::Bool, {1, 1}, std::array{std::byte{1}});
  const uint32_t bias = model.AddConstant(draft::ElementType::Float32, {1, 1},
                                          std::array<std::byte, sizeof(float)>{});
  const auto attend = [&](uint32_t queries, uint32_t keys, int32_t tokens) {
    const uint32_t output =
        model.AddNode(draft::AttentionT{.scale = scale, .capacity = tokens},
                      {queries, keys, keys, mask, bias}, /*rank=*/4, std::nullopt);
    model.AddOutput(output);
    return output;
  };
  const uint32_t twice = model.AddNode(draft::AddT(), {encoded, encoded}, /*rank=*/4, std::nullopt);
  attend(attend(x, x, capacity), twice, 0);
  model.inputs[0]->name = "x";
  model.inputs[1]->name = "encoded";
  model.outputs[0]->name = "mixed";
  model.outputs[1]->name = "y";
  return model;
}

draft::PreprocessingT PlainPreprocessing() {
  draft::PreprocessingT steps;
  steps.fit = draft::Fit::Stretch;
  steps.divisor = 1;
  steps.mean = {0, 0, 0};
  steps.deviation = {1, 1, 1};
  return steps;
}

Draft ImageModel(const draft::Shape& shape, const draft::Grid& grid,
                 const draft::PreprocessingT& preprocessing) {
  Draft model;
  const uint32_t image = model.AddInput(shape, grid);
  model.inputs[0]->name = "image";
  model.inputs[0]->preprocessing = std::make_unique<draft::PreprocessingT>(preprocessing);
  draft::TransposeT copy;
  copy.permutation.resize(shape.size());
  std::iota(copy.permutation.begin(), copy.permutation.end(), 0);
  model.AddOutput(model.AddNode(std::move(copy), {image}, shape.size(), grid));
  model.outputs[0]->name = "copy";
  return model;
}

uint32_t AddFullyConnected(Draft& model, uint32_t x, int32_t inputs, int32_t outputs) {
  return AddWeighted(model, draft::FullyConnectedT(), x, {outputs, inputs});
}

uint32_t AddConv(Draft& model, uint32_t x, int32_t channels, int32_t groups, int32_t side) {
  const draft::WindowAxis axis(side, /*stride=*/1, /*dilation=*/1, side / 2, side / 2);
  draft::ConvT conv;
  conv.window = std::make_unique<draft::Window>(axis, axis);
  conv.groups = groups;
  return AddWeighted(model, std::move(conv), x, {channels, side, side, channels / groups});
}

}  // namespace tare::test
