// The operators that select among the elements of literals.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "models/onnx/operators.h"
#include "models/passes/permutation.h"

namespace tare::onnx_import {
namespace {

// The entries `indices` of one axis, which `index_shape` replaces.
Result<Literal> Take(const Literal& x, int32_t axis, const Sizes& indices,
                     const Sizes& index_shape) {
  Sizes shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
  TARE_ASSIGN_OR_RETURN(const int64_t count, CheckedCount(shape, x.floats() != nullptr));
  const int64_t inner = RowMajorStrides(x.shape)[axis];
  Sizes positions(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t outer = i / inner / std::ssize(indices);
    const int64_t index = indices[i / inner % std::ssize(indices)];
    positions[i] = (((outer * x.shape[axis]) + index) * inner) + (i % inner);
  }
  return Pick(x, std::move(shape), positions);
}

Result<Tensor> ImportGather(SourceNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(node.attributes.Int("axis", 0), x.rank()));
  TARE_ASSIGN_OR_RETURN(Sizes indices, node.Ints(1));
  const int64_t size = x.literal->shape[axis];
  for (int64_t& index : indices) {
    if (index < -size || index >= size) {
      return InvalidModel(fmt::format("its index {} is outside an axis of size {}", index, size));
    }
    if (index < 0) index += size;
  }
  TARE_ASSIGN_OR_RETURN(Literal taken,
                        Take(*x.literal, axis, indices, node.input(1).literal->shape));
  return Tensor::Of(std::move(taken));
}

Sizes SliceIndices(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (size == 0) return {};
  const bool forward = step > 0;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, forward ? size : size - 1);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, forward ? 0 : -1, size);
  step = std::clamp(step, -size, size);
  Sizes indices;
  for (int64_t i = start; forward ? i < end : i > end; i += step) indices.push_back(i);
  return indices;
}

Result<Tensor> ImportSlice(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes starts, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(const Sizes ends, node.Ints(2));
  TARE_ASSIGN_OR_RETURN(Sizes axes, node.Ints(3));
  TARE_ASSIGN_OR_RETURN(Sizes steps, node.Ints(4));
  while (!node.Has(3) && axes.size() < starts.size()) axes.push_back(std::ssize(axes));
  if (!node.Has(4)) steps.assign(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size() || std::ranges::count(steps, 0) > 0) {
    return InvalidModel(fmt::format("its starts {}, ends {}, axes {} and steps {} make no slice",
                                    starts, ends, axes, steps));
  }
  Literal x = *node.input(0).literal;
  for (size_t i = 0; i < starts.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(axes[i], node.input(0).rank()));
    const Sizes indices = SliceIndices(x.shape[axis], starts[i], ends[i], steps[i]);
    TARE_ASSIGN_OR_RETURN(x, Take(x, axis, indices, {std::ssize(indices)}));
  }
  return Tensor::Of(std::move(x));
}

Result<Tensor> ImportExpand(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes shape, node.Ints(1));
  TARE_ASSIGN_OR_RETURN(Literal expanded, Broadcast(*node.input(0).literal, shape));
  return Tensor::Of(std::move(expanded));
}

Result<std::vector<Literal>> BroadcastInputs(const SourceNode& node) {
  Sizes shape;
  std::vector<Literal> literals(node.inputs.size());
  for (size_t i = 0; i < literals.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(shape, JointShape(shape, node.input(i).literal->shape));
  }
  for (size_t i = 0; i < literals.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(literals[i], Broadcast(*node.input(i).literal, shape));
  }
  return literals;
}

// Exporters compare a shape with -1 to spell out the arguments of an Expand.
Result<Tensor> ImportEqual(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const std::vector<Literal> sides, BroadcastInputs(node));
  if (sides[0].dims() == nullptr || sides[1].dims() == nullptr) {
    return Unsupported("it is supported only on integers");
  }
  std::vector<Dim> results;
  for (int64_t i = 0; i < sides[0].size(); ++i) {
    const Dim& a = (*sides[0].dims())[i];
    const Dim& b = (*sides[1].dims())[i];
    if (a.names() != b.names() && (a.factor() > 0) == (b.factor() > 0)) {
      return node.NeedsSizes("its comparison", {a, b});
    }
    results.emplace_back(static_cast<int64_t>(a == b));
  }
  return Tensor::Of({sides[0].shape, std::move(results)});
}

Result<Tensor> ImportWhere(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(std::vector<Literal> parts, BroadcastInputs(node));
  if (parts[0].dims() == nullptr || parts[1].elements.index() != parts[2].elements.index()) {
    return InvalidModel("it mixes integers and floats");
  }
  const auto choose = [&]<typename Elements>(Elements& chosen) {
    for (size_t i = 0; i < chosen.size(); ++i) {
      if ((*parts[0].dims())[i] == 0) chosen[i] = std::get<Elements>(parts[2].elements)[i];
    }
  };
  std::visit(choose, parts[1].elements);
  return Tensor::Of(std::move(parts[1]));
}

constexpr auto kOperators = std::to_array<Operator>({
    {"Equal", ImportEqual, Variable::kNone},
    {"Expand", ImportExpand, Variable::kNone},
    {"Gather", ImportGather, Variable::kNone},
    {"Slice", ImportSlice, Variable::kNone},
    {"Where", ImportWhere, Variable::kNone},
});

}  // namespace

std::span<const Operator> IndexingOperators() { return kOperators; }

}  // namespace tare::onnx_import
