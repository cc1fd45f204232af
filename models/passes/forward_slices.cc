#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "models/passes/passes.h"

namespace tare::passes {
namespace {

// How far back a Slice is followed. The paths may double with each step.
constexpr int kMostSteps = 8;

// The entries [begin, end) of one axis of a value.
struct Part {
  ValueId value = 0;
  int32_t axis = 0;
  int64_t begin = 0;
  int64_t end = 0;
};

class Forwarder {
 public:
  explicit Forwarder(Graph& graph) : graph_(graph), producers_(graph.values.size()) {}

  Status Run() {
    std::vector<ValueId> replacement(graph_.values.size());
    std::iota(replacement.begin(), replacement.end(), 0);
    for (Node& node : std::exchange(graph_.nodes, {})) {
      for (ValueId& input : node.inputs) input = replacement[input];
      if (const std::optional<Part> part = AsPart(node); part && IsOfParts(*part, kMostSteps)) {
        TARE_ASSIGN_OR_RETURN(replacement[node.output], Take(*part, node, kMostSteps));
      } else {
        producers_[node.output] = graph_.nodes.size();
        graph_.nodes.push_back(std::move(node));
      }
    }
    for (Port& output : graph_.outputs) output.value = replacement[output.value];
    return {};
  }

 private:
  const Shape& ShapeOf(ValueId value) const { return graph_.values[value].shape; }

  // Empty unless it slices one axis of fixed size, without gaps.
  std::optional<Part> AsPart(const Node& node) const {
    const auto* slice = As<Slice>(node.op);
    if (slice == nullptr ||
        std::ranges::count(slice->axes, SliceAxis{}) + 1 != std::ssize(slice->axes)) {
      return std::nullopt;
    }
    int32_t axis = 0;
    while (slice->axes[axis] == SliceAxis{}) ++axis;
    const SliceAxis& along = slice->axes[axis];
    const Dim& size = ShapeOf(node.inputs[0])[axis];
    if (along.step != 1 || !size.is_static()) return std::nullopt;
    const int64_t begin = along.First(size.factor());
    return Part{node.inputs[0], axis, begin, begin + along.Count(size.factor())};
  }

  // The parts of the producer's inputs that make up `part`. Empty if it does more than move them.
  std::vector<Part> SourcesOf(const Part& part) const {
    if (!producers_[part.value]) return {};
    const Node& node = graph_.nodes[*producers_[part.value]];
    std::vector<Part> sources;
    int64_t offset = 0;
    for (const ValueId input : node.inputs) {
      const std::optional<int32_t> axis = InputAxis(node, part.axis);
      if (!axis || graph_.values[input].constant) return {};
      const int64_t size = ShapeOf(input)[*axis].factor();
      const Part source{input, *axis, std::max<int64_t>(part.begin - offset, 0),
                        std::min(part.end - offset, size)};
      if (source.begin < source.end) sources.push_back(source);
      if (Joins(part)) offset += size;
    }
    return sources;
  }

  std::optional<int32_t> InputAxis(const Node& node, int32_t axis) const {
    if (As<Concat>(node.op) != nullptr) return axis;
    if (const auto* transpose = As<Transpose>(node.op)) return transpose->permutation[axis];
    if (As<Reshape>(node.op) == nullptr) return std::nullopt;
    const std::span from(ShapeOf(node.inputs[0]));
    const std::span to(ShapeOf(node.output));
    for (int32_t i = 0; i < std::ssize(from); ++i) {
      if (from[i] == to[axis] && ElementCount(from.first(i)) == ElementCount(to.first(axis)))
        return i;
    }
    return std::nullopt;
  }

  // Whether a Concat made the value, along that very axis.
  bool Joins(const Part& part) const {
    const auto* concat = As<Concat>(graph_.nodes[producers_[part.value].value()].op);
    return concat != nullptr && concat->axis == part.axis;
  }

  // Whether every path back leads to such a Concat.
  bool IsOfParts(const Part& part, int steps) const {
    const std::vector<Part> sources = SourcesOf(part);
    if (steps == 0 || sources.empty()) return false;
    return Joins(part) || std::ranges::all_of(sources, [&](const Part& source) {
             return IsOfParts(source, steps - 1);
           });
  }

  Result<ValueId> Take(const Part& part, const Node& slice, int steps) {
    Shape shape = ShapeOf(part.value);
    if (shape[part.axis] == part.end - part.begin) return part.value;
    if (!IsOfParts(part, steps)) {
      Slice rest{std::vector<SliceAxis>(shape.size())};
      rest.axes[part.axis] = {static_cast<int32_t>(part.begin), static_cast<int32_t>(part.end)};
      return Append({slice.name, rest, {part.value}}, slice);
    }
    Node node = graph_.nodes[producers_[part.value].value()];
    node.inputs.clear();
    for (const Part& source : SourcesOf(part)) {
      TARE_ASSIGN_OR_RETURN(node.inputs.emplace_back(), Take(source, slice, steps - 1));
    }
    if (As<Concat>(node.op) != nullptr && node.inputs.size() == 1) return node.inputs[0];
    if (auto* reshape = As<Reshape>(node.op)) reshape->shape[part.axis] = part.end - part.begin;
    return Append(std::move(node), slice);
  }

  Result<ValueId> Append(Node node, const Node& slice) {
    producers_.emplace_back(graph_.nodes.size());
    TARE_ASSIGN_OR_RETURN(const ValueId output,
                          graph_.AddNode(std::move(node.name), std::move(node.op),
                                         std::move(node.inputs), graph_.values[slice.output].name));
    graph_.nodes.back().stays_float = node.stays_float;
    graph_.nodes.back().source_grid = node.source_grid;
    return output;
  }

  Graph& graph_;
  std::vector<std::optional<size_t>> producers_;
};

}  // namespace

Status ForwardSlices(Graph& graph) { return Forwarder(graph).Run(); }

}  // namespace tare::passes
