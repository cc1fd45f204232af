// The operators that make literals, or change their type.
#include "models/importing/constant.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/elementwise.h"
#include "models/importing/indexing.h"
#include "models/importing/sizes.h"
#include "models/onnx/element_types.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// A value of TensorProto::DataType.
constexpr int64_t kDouble = 11;

Result<Tensor> ImportConstant(OnnxNode& node) {
  Attributes& attributes = node.attributes;
  for (const char* name : {"value", "sparse_value", "value_floats"}) {
    if (auto literal = attributes.Find<Literal>(name)) return Tensor::Of(*std::move(literal));
  }
  if (const auto ints = attributes.Find<Sizes>("value_ints")) return ListOf(ToShape(*ints));
  if (const auto number = attributes.Find<int64_t>("value_int")) return ScalarOf(*number);
  if (const auto number = attributes.Find<float>("value_float")) {
    return Tensor::Of({{}, std::vector<float>{*number}});
  }
  return Unsupported("it holds no numbers");
}

Result<Tensor> ImportConstantOfShape(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(0));
  Literal value =
      node.attributes.Find<Literal>("value").value_or(Literal{{}, std::vector<float>{0}});
  if (value.size() != 1) return InvalidModel("its value must be one number");
  value.shape.clear();
  return EmitExpand(node, Tensor::Of(std::move(value)), shape);
}

Result<Tensor> ImportShape(OnnxNode& node) {
  const Tensor& x = node.input(0);
  const auto position = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank());
  };
  const int64_t start = position(node.attributes.Int("start", 0));
  const int64_t end = std::max(start, position(node.attributes.Int("end", x.rank())));
  return ListOf({x.shape.begin() + start, x.shape.begin() + end});
}

Result<Tensor> ImportSize(OnnxNode& node) { return ScalarOf(ElementCount(node.input(0).shape)); }

// Transformers count their positions with it.
Result<Tensor> EmitNamedRange(const OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t step, node.Int(2));
  TARE_ASSIGN_OR_RETURN(const Shape start, node.Dims(0));
  TARE_ASSIGN_OR_RETURN(const Shape limit, node.Dims(1));
  if (start.size() != 1 || limit.size() != 1)
    return InvalidModel("its inputs must be single numbers");
  if (step != 1) return node.NeedsSizes("counting in steps", {start[0], limit[0]});
  TARE_ASSIGN_OR_RETURN(Tensor count, EmitCount(node, limit[0] - start[0]));
  if (start[0] == 0) return count;
  return EmitBinary(node, Function::kAdd, count, ScalarOf(start[0]));
}

// Detectors lay out their anchors with it.
Result<Tensor> ImportRange(OnnxNode& node) {
  if (!node.input(0).is_fixed() || !node.input(1).is_fixed()) return EmitNamedRange(node);
  const bool is_float = node.input(0).literal->floats() != nullptr;
  std::array<double, 3> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (node.input(i).literal->size() != 1)
      return InvalidModel("its inputs must be single numbers");
    if (is_float) {
      TARE_ASSIGN_OR_RETURN(numbers[i], node.Scalar(i, 0));
    } else {
      TARE_ASSIGN_OR_RETURN(const Sizes whole, node.Ints(i));
      numbers[i] = static_cast<double>(whole[0]);
    }
  }
  const auto [start, limit, step] = numbers;
  const double length = std::ceil((limit - start) / step);
  if (!(std::abs(length) < INT32_MAX && std::max(std::abs(start), std::abs(limit)) < 0x1p53)) {
    return InvalidModel(fmt::format("it counts from {} to {} in steps of {}", start, limit, step));
  }
  const Sizes shape = {std::max<int64_t>(static_cast<int64_t>(length), 0)};
  TARE_RETURN_IF_ERROR(CheckedCount(shape, *node.input(0).literal).status());
  std::vector<double> entries(shape[0]);
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = start + (static_cast<double>(i) * step);
  if (is_float) return Tensor::Of({shape, std::vector<float>(entries.begin(), entries.end())});
  return ListOf(ToShape(Sizes(entries.begin(), entries.end())));
}

Result<Tensor> ImportReduceProd(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Axes(18));
  const bool keep_dims = node.attributes.Int("keepdims", 1) != 0;
  if (node.attributes.Int("noop_with_empty_axes", 0) != 0 && axes.empty()) return node.input(0);
  return FoldProduct(node, axes, keep_dims);
}

// A CastLike has been given the attribute too.
Result<Tensor> ImportCast(OnnxNode& node) {
  const int64_t type = node.attributes.Int("to", 0);
  // These concern only 8-bit floats.
  node.attributes.Ignore("saturate");
  node.attributes.Ignore("round_mode");
  const Tensor& x = node.input(0);
  const std::optional<ElementType> to =
      type == kDouble && x.literal ? ElementType::kFloat32 : ToElementType(type);
  return to ? EmitCast(node, x, *to) : UnsupportedCast(x);
}

constexpr auto kConstantOperators = std::to_array<Operator>({
    {"Cast", ImportCast},
    {"CastLike", ImportCast, Variable::kAll},
    {"Constant", ImportConstant, Variable::kNone},
    {"ConstantOfShape", ImportConstantOfShape, Variable::kNone},
    {"Range", ImportRange, Variable::kNone},
    {"ReduceProd", ImportReduceProd, Variable::kNone},
    {"Shape", ImportShape},
    {"Size", ImportSize},
});

}  // namespace

std::span<const Operator> ConstantOperators() { return kConstantOperators; }

}  // namespace tare::importing::from_onnx
