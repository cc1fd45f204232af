// The operators that select among elements.
#include "models/importing/indexing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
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
  TARE_ASSIGN_OR_RETURN(const Shape repeats, node.Dims(1));
  return EmitTile(node, node.input(0), repeats);
}

Result<ScatterFunction> ReadReduction(OnnxNode& node) {
  constexpr std::array<std::string_view, 5> kNames = {"none", "add", "mul", "min", "max"};
  const std::string name = node.attributes.Text("reduction", "none");
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return Unsupported(fmt::format("reduction={} is not supported", name));
  return static_cast<ScatterFunction>(found - kNames.begin());
}

Result<Tensor> ImportScatterElements(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const ScatterFunction function, ReadReduction(node));
  const Tensor& x = node.input(0);
  return EmitScatter(node, function, x.shape,
                     FindElements(node, x, node.input(1), node.attributes.Int("axis", 0)),
                     node.input(2));
}

Result<Tensor> ImportScatterNd(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const ScatterFunction function, ReadReduction(node));
  const Tensor& x = node.input(0);
  return EmitScatter(node, function, x.shape, FindSlices(node, x, node.input(1), 0), node.input(2));
}

// Writes new entries of a cache after those that it has.
Result<Tensor> ImportTensorScatter(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, node.Axis(-2));
  const Symbol cache = node.In(0).Moved(axis, 1);
  const Symbol updates = node.In(1).Moved(axis, 1);
  Symbol places =
      Symbol::Count(node, updates.size(1)) +
      (node.Has(2) ? node.In(2) : Symbol::Count(node, cache.size(0)) * 0).Unsqueezed({1});
  if (node.attributes.Text("mode", "linear") == "circular") places = Modulo(places, cache.size(1));
  TARE_ASSIGN_OR_RETURN(const std::vector<Tensor> x,
                        ResultsOf({cache, places.Unsqueezed({2}), updates}));
  return Symbol(node, EmitScatter(node, ScatterFunction::kReplace, x[0].shape,
                                  FindSlices(node, x[0], x[1], 1), x[2]))
      .Moved(1, axis)
      .result();
}

Result<Tensor> ImportReverseSequence(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const int32_t time, node.Axis(0, "time_axis"));
  node.attributes.Ignore("batch_axis");
  const Symbol x = node.In(0).Moved(time, 1);
  const Symbol steps = Symbol::Count(node, x.size(1));
  const Symbol lengths = node.In(1).Unsqueezed({1});
  TARE_ASSIGN_OR_RETURN(
      const std::vector<Tensor> operands,
      ResultsOf({x, Where(Less(steps, lengths), lengths - 1 - steps, steps).Unsqueezed({2})}));
  return Symbol(node, EmitGatherNd(node, operands[0], operands[1], 1)).Moved(1, time).result();
}

constexpr auto kIndexingOperators = std::to_array<Operator>({
    {"Expand", ImportExpand},
    {"Gather", ImportGather, Variable::kAll},
    {"GatherElements", ImportGatherElements, Variable::kAll},
    {"GatherND", ImportGatherNd, Variable::kAll},
    {"ReverseSequence", ImportReverseSequence, Variable::kAll},
    {"Scatter", ImportScatterElements, Variable::kAll, /*splits=*/false, 3},
    {"ScatterElements", ImportScatterElements, Variable::kAll},
    {"ScatterND", ImportScatterNd, Variable::kAll},
    {"Slice", ImportSlice},
    {"Split", ImportSplit, Variable::kFirst, /*splits=*/true},
    {"TensorScatter", ImportTensorScatter, Variable::kAll},
    {"Tile", ImportTile},
});

}  // namespace

std::span<const Operator> IndexingOperators() { return kIndexingOperators; }

}  // namespace tare::importing::from_onnx
