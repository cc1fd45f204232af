// The operators that select among elements.
#include "models/importing/indexing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Result<Tensor> ImportGather(OnnxNode& node) {
  return EmitGather(node, node.attributes.Int("axis", 0));
}

Result<Tensor> ImportSlice(OnnxNode& node) {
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
  const Tensor& x = node.input(0);
  TARE_RETURN_IF_ERROR(ResolveAxes(axes, x.rank()).status());
  std::vector<SliceAxis> slices(x.rank());
  for (size_t i = 0; i < starts.size(); ++i) {
    slices[*ResolveAxis(axes[i], x.rank())] = MakeSliceAxis(starts[i], ends[i], steps[i]);
  }
  return EmitSlice(node, x, std::move(slices));
}

Result<Tensor> ImportSplit(OnnxNode& node) {
  // The outputs say the same.
  node.attributes.Ignore("num_outputs");
  TARE_ASSIGN_OR_RETURN(const Sizes lengths, node.Ints(1));
  return EmitSplit(node, node.input(0), node.attributes.Int("axis", 0),
                   node.attributes.Find<Sizes>("split").value_or(lengths));
}

Result<Tensor> ImportExpand(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(1));
  return EmitExpand(node, node.input(0), shape);
}

Result<Tensor> ImportTile(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes repeats, node.Ints(1));
  return EmitTile(node, node.input(0), repeats);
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
Result<Tensor> ImportEqual(OnnxNode& node) {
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

Result<Tensor> ImportWhere(OnnxNode& node) {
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
    {"Expand", ImportExpand},
    {"Gather", ImportGather},
    {"Slice", ImportSlice},
    {"Split", ImportSplit, Variable::kFirst, /*splits=*/true},
    {"Tile", ImportTile},
    {"Where", ImportWhere, Variable::kNone},
});

}  // namespace

std::span<const Operator> IndexingOperators() { return kOperators; }

}  // namespace tare::importing::from_onnx
