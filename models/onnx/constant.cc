// The operators that make literals, or change their type.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::onnx_import {
namespace {

// The values of TensorProto::DataType.
constexpr int64_t kFloat = 1;
constexpr int64_t kInt32 = 6;
constexpr int64_t kInt64 = 7;
constexpr int64_t kBool = 9;
constexpr int64_t kDouble = 11;

Tensor List(std::vector<Dim> dims) {
  Sizes shape = {std::ssize(dims)};
  return Tensor::Of({std::move(shape), std::move(dims)});
}

Result<Tensor> ImportConstant(SourceNode& node) {
  Attributes& attributes = node.attributes;
  for (const char* name : {"value", "sparse_value", "value_floats"}) {
    if (auto literal = attributes.Find<Literal>(name)) return Tensor::Of(*std::move(literal));
  }
  if (const auto ints = attributes.Find<Sizes>("value_ints")) return List(ToShape(*ints));
  if (const auto number = attributes.Find<int64_t>("value_int")) {
    return Tensor::Of({{}, std::vector<Dim>{*number}});
  }
  if (const auto number = attributes.Find<float>("value_float")) {
    return Tensor::Of({{}, std::vector<float>{*number}});
  }
  return Unsupported("it holds no numbers");
}

Result<Tensor> ImportConstantOfShape(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes shape, node.Ints(0));
  Literal value =
      node.attributes.Find<Literal>("value").value_or(Literal{{}, std::vector<float>{0}});
  if (value.size() != 1) return InvalidModel("its value must be one number");
  value.shape.clear();
  TARE_ASSIGN_OR_RETURN(Literal filled, Broadcast(value, shape));
  return Tensor::Of(std::move(filled));
}

Result<Tensor> ImportShape(SourceNode& node) {
  const Tensor& x = node.input(0);
  const auto position = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = position(node.attributes.Int("start", 0));
  const int64_t end = std::max(start, position(node.attributes.Int("end", x.rank())));
  return List({x.shape.begin() + start, x.shape.begin() + end});
}

Result<Tensor> ImportSize(SourceNode& node) {
  return Tensor::Of({{}, std::vector<Dim>{ElementCount(node.input(0).shape)}});
}

Result<Tensor> ImportReduceProd(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const std::vector<Dim> dims, node.Dims(0));
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Axes(18));
  if (node.input(0).rank() != 1) return Unsupported("it is supported only on a shape");
  TARE_RETURN_IF_ERROR(ResolveAxes(axes, 1).status());
  if (node.attributes.Int("noop_with_empty_axes", 0) != 0 && axes.empty()) return node.input(0);
  return Tensor::Of({node.attributes.Int("keepdims", 1) != 0 ? Sizes{1} : Sizes{},
                     std::vector<Dim>{ElementCount(dims)}});
}

Result<Tensor> CastFloats(const Literal& x, int64_t type) {
  std::vector<Dim> dims;
  for (const float number : *x.floats()) {
    const float whole = type == kBool ? static_cast<float>(number != 0) : std::trunc(number);
    if (!(std::abs(whole) < 0x1p63f)) {
      return InvalidModel(fmt::format("it casts {} to an integer", number));
    }
    dims.emplace_back(static_cast<int64_t>(whole));
  }
  return Tensor::Of({x.shape, std::move(dims)});
}

Result<Tensor> CastTo(SourceNode& node, int64_t type) {
  // These concern only 8-bit floats.
  node.attributes.Ignore("saturate");
  node.attributes.Ignore("round_mode");
  const Tensor& x = node.input(0);
  const bool to_float = type == kFloat || (type == kDouble && x.literal);
  if (!to_float && (!x.literal || (type != kInt32 && type != kInt64 && type != kBool))) {
    return Unsupported(fmt::format(
        "it casts '{}' to another type than float32 (to={}); export the model in float32", x.name,
        type));
  }
  if (!x.literal || x.literal->floats() != nullptr) {
    if (to_float) return x;
    return CastFloats(*x.literal, type);
  }
  if (!to_float && type != kBool) return x;
  TARE_ASSIGN_OR_RETURN(Sizes ints, node.Ints(0));
  if (to_float) return Tensor::Of({x.literal->shape, std::vector<float>(ints.begin(), ints.end())});
  for (int64_t& number : ints) number = static_cast<int64_t>(number != 0);
  return Tensor::Of({x.literal->shape, ToShape(ints)});
}

Result<Tensor> ImportCast(SourceNode& node) { return CastTo(node, node.attributes.Int("to", 0)); }

Result<Tensor> ImportCastLike(SourceNode& node) {
  const Tensor& like = node.input(1);
  return CastTo(node, like.literal && like.literal->dims() != nullptr ? kInt64 : kFloat);
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Cast", ImportCast},
    {"CastLike", ImportCastLike, Variable::kAll},
    {"Constant", ImportConstant, Variable::kNone},
    {"ConstantOfShape", ImportConstantOfShape, Variable::kNone},
    {"ReduceProd", ImportReduceProd, Variable::kNone},
    {"Shape", ImportShape},
    {"Size", ImportSize},
});

}  // namespace

std::span<const Operator> ConstantOperators() { return kOperators; }

}  // namespace tare::onnx_import
