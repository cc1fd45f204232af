// The operators that select among elements.
#include "models/importing/indexing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "models/importing/gather.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Result<Tensor> ImportGather(OnnxNode& node) {
  return EmitGather(node, node.input(0), node.input(1), node.attributes.Int("axis", 0));
}

Result<Tensor> ImportGatherElements(OnnxNode& node) {
  return EmitGatherElements(node, node.input(0), node.input(1), node.attributes.Int("axis", 0));
}

Result<Tensor> ImportGatherNd(OnnxNode& node) {
  return EmitGatherNd(node, node.input(0), node.input(1), node.attributes.Int("batch_dims", 0));
}

Result<Tensor> ImportSlice(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape starts, node.Dims(1));
  TARE_ASSIGN_OR_RETURN(const Shape ends, node.Dims(2));
  TARE_ASSIGN_OR_RETURN(Sizes axes, node.Ints(3));
  TARE_ASSIGN_OR_RETURN(Sizes steps, node.Ints(4));
  while (!node.Has(3) && axes.size() < starts.size()) axes.push_back(std::ssize(axes));
  if (!node.Has(4)) steps.assign(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size() || std::ranges::count(steps, 0) > 0) {
    return InvalidModel(fmt::format("its starts {}, ends {}, axes {} and steps {} make no slice",
                                    ToString(starts), ToString(ends), axes, steps));
  }
  Tensor x = node.input(0);
  TARE_RETURN_IF_ERROR(ResolveAxes(axes, x.rank()).status());
  std::vector<SliceAxis> slices(x.rank());
  for (size_t i = 0; i < starts.size(); ++i) {
    const int32_t axis = *ResolveAxis(axes[i], x.rank());
    if (starts[i].is_static() && ends[i].is_static()) {
      slices[axis] = MakeSliceAxis(starts[i].factor(), ends[i].factor(), steps[i]);
      continue;
    }
    if (steps[i] != 1) return node.NeedsSizes("slicing in steps", {starts[i], ends[i]});
    TARE_ASSIGN_OR_RETURN(x, EmitSliceBetween(node, x, axis, starts[i], ends[i]));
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

constexpr auto kIndexingOperators = std::to_array<Operator>({
    {"Expand", ImportExpand},
    {"Gather", ImportGather, Variable::kAll},
    {"GatherElements", ImportGatherElements, Variable::kAll},
    {"GatherND", ImportGatherNd, Variable::kAll},
    {"Slice", ImportSlice},
    {"Split", ImportSplit, Variable::kFirst, /*splits=*/true},
    {"Tile", ImportTile},
});

}  // namespace

std::span<const Operator> IndexingOperators() { return kIndexingOperators; }

}  // namespace tare::importing::from_onnx
