#include "models/importing/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "sdk/arith/limits.h"

namespace tare::importing {
namespace {

constexpr int64_t kLargestAxis = 1 << 24;

Result<Shape> NameAxes(const SourceGraph::Input& input) {
  TARE_RETURN_IF_ERROR(input.shape.status());
  Shape shape = *input.shape;
  if (std::cmp_greater(shape.size(), kMaxRank)) {
    return Unsupported(
        fmt::format("it has {} axes, and at most {} are supported", shape.size(), kMaxRank));
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 0) continue;
    shape[axis] = Dim::Named(axis == 0 ? "batch" : fmt::format("{}_{}", input.name, axis));
  }
  return shape;
}

// Adds the names that `shape` had to `names`.
Result<Shape> Pin(Shape shape, const DimSizes& pinned, std::set<std::string>& names) {
  for (Dim& dim : shape) {
    names.insert(dim.names().begin(), dim.names().end());
    if (const auto size = dim.Evaluate(pinned)) dim = *size;
    if (dim.factor() < 1 || dim.factor() > kLargestAxis) {
      return InvalidArgument(fmt::format("the size of an axis must be from 1 to {}, not {}",
                                         kLargestAxis, dim.factor()));
    }
  }
  return shape;
}

}  // namespace

Status AddInputs(std::span<const SourceGraph::Input> inputs, const DimSizes& pinned,
                 Target& target) {
  std::set<std::string> names;
  for (const SourceGraph::Input& input : inputs) {
    const std::string where = fmt::format("input '{}'", input.name);
    TARE_ASSIGN_OR_RETURN(Shape shape, At(where, NameAxes(input)));
    TARE_ASSIGN_OR_RETURN(shape, At(where, Pin(shape, pinned, names)));
    target.Learn(target.graph.AddInput(input.name, shape));
  }
  if (target.graph.inputs.empty()) return InvalidModel("it has no input");
  for (const auto& [name, size] : pinned) {
    if (names.contains(name)) continue;
    return InvalidArgument(
        fmt::format("--dim {}={} names no dimension of the model, which has {}", name, size,
                    names.empty() ? "only fixed sizes" : fmt::to_string(fmt::join(names, ", "))));
  }
  return {};
}

void CountIndexedRows(Graph& graph) {
  // For each value, the fewest rows that its entries index.
  std::vector<int64_t> rows(graph.values.size(), INT64_MAX);
  for (const Node& node : graph.nodes | std::views::reverse) {
    int64_t& fewest = rows[node.inputs[0]];
    if (TakesIndices(node.op)) {
      const Dim& count = graph.values[node.inputs[1]].shape[0];
      if (count.is_static()) fewest = std::min(fewest, count.factor());
    } else if (PicksEntries(node.op) ||
               (As<Cast>(node.op) != nullptr && graph.values[node.inputs[0]].holds_integers())) {
      fewest = std::min(fewest, rows[node.output]);
    }
  }
  for (Port& input : graph.inputs) {
    if (rows[input.value] < INT64_MAX) input.index_limit = static_cast<int32_t>(rows[input.value]);
  }
}

}  // namespace tare::importing
