// The graph is rebuilt, and each tensor may be stored with its axes in another
// order. A Transpose only changes the note of that order; data moves when a
// reader needs an order that is not at hand.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "models/passes/passes.h"
#include "models/passes/permutation.h"

namespace tare::passes {
namespace {

// For each value, the order that all its readers would like, or else its own.
std::vector<Permutation> FindWantedOrders(const Graph& graph) {
  std::vector<Permutation> wanted(graph.values.size());
  const auto want = [&](ValueId value, const Permutation& order) {
    const size_t rank = graph.values[value].shape.size();
    const bool agrees = order.size() == rank && (wanted[value].empty() || wanted[value] == order);
    wanted[value] = agrees ? order : IdentityPermutation(rank);
  };
  for (const Port& output : graph.outputs) want(output.value, {});
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    Permutation order;
    if (const auto* transpose = As<Transpose>(node.op)) {
      order = Permuted(transpose->permutation, wanted[node.output]);
    } else if (WorksInAnyLayout(node.op) && !Reduces(node.op)) {
      order = wanted[node.output];
    }
    for (const ValueId input : node.inputs) want(input, order);
  }
  return wanted;
}

// Transposes a value that first gains leading axes of size 1, as in broadcasting.
struct Move {
  ValueId value = 0;
  Permutation permutation;

  bool operator<(const Move& other) const {
    return std::tie(value, permutation) < std::tie(other.value, other.permutation);
  }
};

class Rebuilder {
 public:
  explicit Rebuilder(const Graph& source)
      : source_(source), wanted_(FindWantedOrders(source)), graph_(source) {
    graph_.nodes.clear();
    for (ValueId value = 0; value < source.values.size(); ++value) {
      stored_.push_back({value, IdentityPermutation(source.values[value].shape.size())});
    }
  }

  Result<Graph> Run() && {
    for (const Node& node : source_.nodes) {
      TARE_RETURN_IF_ERROR(At(fmt::format("node '{}'", node.name), Visit(node)));
    }
    for (Port& output : graph_.outputs) {
      TARE_ASSIGN_OR_RETURN(output.value, Fetch(output.value, OwnOrder(output.value)));
    }
    return std::move(graph_);
  }

 private:
  // `value` of the new graph is the source's tensor transposed by `order`.
  struct Stored {
    ValueId value = 0;
    Permutation order;
    // Set after an operator that later ones may fuse into, so they stay beside it.
    bool is_anchored = false;
  };

  Permutation OwnOrder(ValueId tensor) const {
    return IdentityPermutation(source_.values[tensor].shape.size());
  }

  Move MoveFor(ValueId tensor, const Permutation& order) const {
    const Stored& stored = stored_[tensor];
    // Broadcasting adds the leading axes by itself.
    if (std::ranges::is_sorted(order)) return {stored.value, Inverse(stored.order)};
    const auto added = static_cast<int32_t>(order.size() - stored.order.size());
    Permutation widened = IdentityPermutation(added);
    for (const int32_t axis : stored.order) widened.push_back(axis + added);
    return {stored.value, Permuted(Inverse(widened), order)};
  }

  Shape Widened(const Move& move) const {
    Shape shape = graph_.values[move.value].shape;
    shape.insert(shape.begin(), move.permutation.size() - shape.size(), 1);
    return shape;
  }

  bool ReordersElements(const Move& move) const {
    const Shape shape = Widened(move);
    Permutation long_axes = move.permutation;
    std::erase_if(long_axes, [&](int32_t axis) { return shape[axis] == 1; });
    return !std::ranges::is_sorted(long_axes);
  }

  Result<ValueId> Emit(const Move& move, const std::string& name) {
    const Shape widened = Widened(move);
    const Shape shape = Permuted(widened, move.permutation);
    const Value value = graph_.values[move.value];
    if (value.constant) {
      const auto positions =
          TransposedPositions(Evaluate(widened).value_or(std::vector<int64_t>{}), move.permutation);
      const auto pick = [&](const auto& held) -> Elements { return Permuted(held, positions); };
      return graph_.AddConstant(name, shape, std::visit(pick, *value.constant), value.type);
    }
    if (!ReordersElements(move)) {
      if (shape == value.shape) return move.value;
      return graph_.AddNode(name + "/reshape", Reshape{shape}, {move.value}, name);
    }
    ValueId input = move.value;
    if (widened != value.shape) {
      TARE_ASSIGN_OR_RETURN(input,
                            graph_.AddNode(name + "/reshape", Reshape{widened}, {input}, name));
    }
    return graph_.AddNode(name + "/transpose", Transpose{move.permutation}, {input}, name);
  }

  // The source's tensor, in `order`.
  Result<ValueId> Fetch(ValueId tensor, const Permutation& order) {
    const Move move = MoveFor(tensor, order);
    if (move.permutation == OwnOrder(tensor)) return move.value;
    if (!moved_.contains(move)) {
      TARE_ASSIGN_OR_RETURN(moved_[move], Emit(move, source_.values[tensor].name));
    }
    return moved_.at(move);
  }

  int CountTransposes(const Node& node, const Permutation& order) const {
    int count = 0;
    for (const ValueId input : node.inputs) {
      const Move move = MoveFor(input, order);
      if (!graph_.values[move.value].constant && !moved_.contains(move) && ReordersElements(move)) {
        ++count;
      }
    }
    // The readers may need one more.
    const Shape& shape = source_.values[node.output].shape;
    const auto long_axes = [&](Permutation axes) {
      std::erase_if(axes, [&](int32_t axis) { return shape[axis] == 1; });
      return axes;
    };
    return count + static_cast<int>(long_axes(order) != long_axes(wanted_[node.output]));
  }

  // The order that costs the fewest transposes. On a tie, a pending transpose
  // sinks; failing that, the readers' rises, so that a Pad meets its convolution.
  Permutation ChooseOrder(const Node& node) const {
    if (Reduces(node.op)) return stored_[node.inputs[0]].order;
    const Permutation own = OwnOrder(node.output);
    std::vector<Permutation> candidates;
    for (const ValueId input : node.inputs) {
      const Stored& stored = stored_[input];
      if (stored.order.size() == own.size() && (stored.is_anchored || stored.order != own) &&
          std::ranges::count(candidates, stored.order) == 0) {
        candidates.push_back(stored.order);
      }
    }
    candidates.insert(candidates.end(), {wanted_[node.output], own});
    return std::ranges::min(candidates, {},
                            [&](const Permutation& order) { return CountTransposes(node, order); });
  }

  Status Visit(const Node& node) {
    Stored& output = stored_[node.output];
    if (const auto* transpose = As<Transpose>(node.op)) {
      output = stored_[node.inputs[0]];
      output.order = Permuted(Inverse(transpose->permutation), output.order);
      return {};
    }
    Op op = node.op;
    const bool is_flexible = WorksInAnyLayout(op);
    const Permutation order = is_flexible ? ChooseOrder(node) : Permutation{};
    if (is_flexible) output.order = Reorder(op, order);
    output.is_anchored = !is_flexible && As<Reshape>(op) == nullptr;
    std::vector<ValueId> operands;
    for (const ValueId input : node.inputs) {
      TARE_ASSIGN_OR_RETURN(operands.emplace_back(), Fetch(input, order));
      if (is_flexible && stored_[input].is_anchored) output.is_anchored = true;
    }
    TARE_ASSIGN_OR_RETURN(output.value, graph_.AddNode(node.name, std::move(op), operands,
                                                       source_.values[node.output].name));
    graph_.nodes.back().stays_float = node.stays_float;
    graph_.nodes.back().source_grid = node.source_grid;
    for (size_t i = 0; i < node.more_outputs.size(); ++i) {
      const ValueId more = stored_[node.more_outputs[i]].value =
          graph_.nodes.back().more_outputs[i];
      graph_.values[more].name = source_.values[node.more_outputs[i]].name;
    }
    return {};
  }

  const Graph& source_;
  std::vector<Permutation> wanted_;
  // Starts with the source's values, so inputs and constants keep their ids.
  Graph graph_;
  std::vector<Stored> stored_;
  std::map<Move, ValueId> moved_;
};

}  // namespace

Status ChooseLayout(Graph& graph) {
  TARE_ASSIGN_OR_RETURN(graph, Rebuilder(graph).Run());
  return {};
}

}  // namespace tare::passes
