#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "models/onnx/operators.h"
#include "models/passes/permutation.h"

namespace tare::onnx_import {
namespace {

Result<Tensor> FoldConcat(const std::vector<Tensor>& parts, int32_t axis) {
  std::vector<Shape> shapes;
  for (const Tensor& part : parts) {
    if (part.literal->elements.index() != parts[0].literal->elements.index()) {
      return InvalidModel("it mixes integers and floats");
    }
    shapes.push_back(part.shape);
  }
  TARE_ASSIGN_OR_RETURN(const Shape shape, InferShape(Concat{axis}, shapes));
  const Sizes sizes = Evaluate(shape).value_or(Sizes{});
  TARE_RETURN_IF_ERROR(CheckedCount(sizes, parts[0].literal->floats() != nullptr).status());
  const int64_t rows = ElementCount(std::span(shape).first(axis)).factor();
  const auto join = [&]<typename Elements>(const Elements& /*first*/) {
    Elements joined;
    for (int64_t row = 0; row < rows; ++row) {
      for (const Tensor& part : parts) {
        const int64_t length = part.literal->size() / rows;
        const auto begin = std::get<Elements>(part.literal->elements).begin() + (row * length);
        joined.insert(joined.end(), begin, begin + length);
      }
    }
    return Tensor::Of({sizes, std::move(joined)});
  };
  return std::visit(join, parts[0].literal->elements);
}

Result<Tensor> ImportConcat(SourceNode& node) {
  const int64_t stated_axis = node.attributes.Int("axis", 0);
  std::vector<Tensor> parts;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (ElementCount(node.input(i).shape) != 0) parts.push_back(node.input(i));
  }
  if (parts.empty()) return node.input(0);
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, parts[0].rank()));
  if (parts.size() == 1) return parts[0];
  if (std::ranges::all_of(parts, [](const Tensor& part) { return part.literal != nullptr; })) {
    return FoldConcat(parts, axis);
  }
  return node.Emit(Concat{axis}, parts);
}

Result<Tensor> ImportPad(SourceNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Sizes pads, node.Ints(1));
  const Permutation all_axes = IdentityPermutation(x.rank());
  Sizes axes(all_axes.begin(), all_axes.end());
  if (node.Has(3)) {
    TARE_ASSIGN_OR_RETURN(axes, node.Ints(3));
    TARE_RETURN_IF_ERROR(ResolveAxes(axes, x.rank()).status());
  }
  const auto fits = [](int64_t amount) { return amount > -(1 << 24) && amount < (1 << 24); };
  if (pads.size() != 2 * axes.size() || !std::ranges::all_of(pads, fits)) {
    return InvalidModel(
        fmt::format("its pads {} are not for the axes {} of {}", pads, axes, ToString(x.shape)));
  }
  if (std::ranges::count(pads, 0) == std::ssize(pads)) return x;
  Pad pad{std::vector<int32_t>(x.rank()), std::vector<int32_t>(x.rank())};
  TARE_ASSIGN_OR_RETURN(pad.value, node.Scalar(2, 0));
  for (size_t i = 0; i < axes.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(axes[i], x.rank()));
    pad.before[axis] = static_cast<int32_t>(pads[i]);
    pad.after[axis] = static_cast<int32_t>(pads[axes.size() + i]);
  }
  return node.Emit(pad, {x});
}

Result<Tensor> ImportReshape(SourceNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Shape stated, node.Dims(1));
  const Status misfit = InvalidModel(
      fmt::format("its input {} does not fill {}", ToString(x.shape), ToString(stated)));
  const bool zero_copies = node.attributes.Int("allowzero", 0) == 0;
  Shape shape = stated;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    // Only a literal can be empty.
    if (shape[axis] != 0 || (!zero_copies && x.literal)) continue;
    if (!zero_copies || axis >= x.shape.size()) return misfit;
    shape[axis] = x.shape[axis];
  }
  const auto open = std::ranges::find(shape, Dim(-1));
  if (open != shape.end()) {
    *open = 1;
    const Shape counts = {ElementCount(x.shape), ElementCount(shape)};
    const std::optional<Dim> rest = DivideExactly(counts[0], counts[1]);
    if (!rest) return Evaluate(counts) ? misfit : node.NeedsSizes("the -1 in its shape", counts);
    *open = *rest;
  }
  return node.EmitReshape(x, shape);
}

Result<Tensor> ImportFlatten(SourceNode& node) {
  const Tensor& x = node.input(0);
  int64_t axis = node.attributes.Int("axis", 1);
  if (axis != x.rank()) {
    TARE_ASSIGN_OR_RETURN(axis, ResolveAxis(axis, x.rank()));
  }
  const std::span shape(x.shape);
  return node.EmitReshape(x, {ElementCount(shape.first(axis)), ElementCount(shape.subspan(axis))});
}

Result<Tensor> ImportSqueeze(SourceNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Sizes stated, node.Axes(13));
  TARE_ASSIGN_OR_RETURN(const std::vector<int32_t> axes, ResolveAxes(stated, x.rank()));
  Shape shape;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    const bool goes = axes.empty() ? x.shape[axis] == 1 : std::ranges::binary_search(axes, axis);
    if (!goes) shape.push_back(x.shape[axis]);
  }
  return node.EmitReshape(x, shape);
}

Result<Tensor> ImportUnsqueeze(SourceNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const Sizes stated, node.Axes(13));
  TARE_ASSIGN_OR_RETURN(const std::vector<int32_t> axes,
                        ResolveAxes(stated, x.rank() + static_cast<int32_t>(stated.size())));
  Shape shape = x.shape;
  for (const int32_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return node.EmitReshape(x, shape);
}

Result<Tensor> ImportTranspose(SourceNode& node) {
  const Tensor& x = node.input(0);
  Permutation permutation = IdentityPermutation(x.rank());
  std::ranges::reverse(permutation);
  if (const std::optional<Sizes> stated = node.attributes.Find<Sizes>("perm")) {
    permutation.clear();
    for (const int64_t axis : *stated) {
      TARE_ASSIGN_OR_RETURN(permutation.emplace_back(), ResolveAxis(axis, x.rank()));
    }
  }
  return node.EmitTranspose(x, permutation);
}

Result<Tensor> ImportIdentity(SourceNode& node) { return node.input(0); }

Result<Tensor> ImportDropout(SourceNode& node) {
  node.attributes.Ignore("ratio");
  node.attributes.Ignore("seed");
  TARE_ASSIGN_OR_RETURN(const Sizes training, node.Ints(2));
  if (!training.empty() && training[0] != 0) {
    return Unsupported("it is in training mode; export the model in evaluation mode");
  }
  return node.input(0);
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Concat", ImportConcat, Variable::kAll},
    {"Dropout", ImportDropout},
    {"Flatten", ImportFlatten},
    {"Identity", ImportIdentity},
    {"Pad", ImportPad},
    {"Reshape", ImportReshape},
    {"Squeeze", ImportSqueeze},
    {"Transpose", ImportTranspose},
    {"Unsqueeze", ImportUnsqueeze},
});

}  // namespace

std::span<const Operator> MovementOperators() { return kOperators; }

}  // namespace tare::onnx_import
