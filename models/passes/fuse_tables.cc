#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "models/passes/passes.h"

namespace tare::passes {
namespace {

// A longer formula starts a new table, which keeps the pass linear.
constexpr size_t kMostTerms = 256;

// A tensor as a function of the tensor `root`.
struct Formula {
  ValueId root = 0;
  Expression expression;
  // The index of the earliest node that it covers.
  size_t first_node = 0;
};

// Booleans count as 0 and 1.
bool FitsFormula(const Value& value) {
  return value.type == ElementType::kFloat32 || value.type == ElementType::kBool;
}

// The value of a constant that acts as one number on a tensor of this rank.
std::optional<float> AsScalar(const Value& value, size_t rank) {
  if (!value.constant || ElementCount(value.shape) != 1 || value.shape.size() > rank)
    return std::nullopt;
  return std::visit([](const auto& held) { return static_cast<float>(held[0]); }, *value.constant);
}

// The node's formula, if it is elementwise and its operands have one root, which is float.
// `formulas` has those of the operands that may be inlined.
std::optional<Formula> Compose(const Graph& graph, size_t index,
                               const std::vector<std::optional<Formula>>& formulas) {
  const Node& node = graph.nodes[index];
  if (node.source_grid || !IsElementwise(node.op) || !FitsFormula(graph.values[node.output]))
    return std::nullopt;
  size_t rank = 0;
  for (const ValueId input : node.inputs) {
    if (!FitsFormula(graph.values[input])) return std::nullopt;
    if (!graph.values[input].constant) rank = std::max(rank, graph.values[input].shape.size());
  }
  std::optional<ValueId> root;
  size_t first_node = index;
  std::vector<Expression> operands;
  for (const ValueId input : node.inputs) {
    if (const std::optional<float> scalar = AsScalar(graph.values[input], rank)) {
      operands.emplace_back(*scalar);
      continue;
    }
    Formula operand = formulas[input].value_or(Formula{input, {}, index});
    if (root.value_or(operand.root) != operand.root) return std::nullopt;
    root = operand.root;
    first_node = std::min(first_node, operand.first_node);
    operands.push_back(std::move(operand.expression));
  }
  if (!root || graph.values[*root].holds_integers()) return std::nullopt;
  const std::optional<Expression> expression = FormulaOf(node.op, operands);
  if (!expression) return std::nullopt;
  const Bounds* bounds = BoundsOf(node.op);
  return Formula{*root, bounds != nullptr ? Clamp(*expression, *bounds) : *expression, first_node};
}

// The formula of each node's output, inlining only the values that `is_inner`.
std::vector<std::optional<Formula>> FindFormulas(const Graph& graph,
                                                 const std::vector<bool>& is_inner) {
  std::vector<std::optional<Formula>> by_node;
  std::vector<std::optional<Formula>> inlined(graph.values.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::optional<Formula>& formula = by_node.emplace_back(Compose(graph, i, inlined));
    const ValueId output = graph.nodes[i].output;
    if (formula && is_inner[output] && formula->expression.terms().size() <= kMostTerms) {
      inlined[output] = formula;
    }
  }
  return by_node;
}

// The values whose readers all end up in one table.
std::vector<bool> FindInnerValues(const Graph& graph) {
  const auto formulas = FindFormulas(graph, std::vector<bool>(graph.values.size(), true));
  // The output of that table; or the value itself, if it has to stay.
  std::vector<std::optional<ValueId>> owners(graph.values.size());
  for (const Port& output : graph.outputs) owners[output.value] = output.value;
  std::vector<bool> is_inner(graph.values.size());
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    const ValueId owner = owners[node.output].value_or(node.output);
    is_inner[node.output] = owner != node.output;
    for (const ValueId input : node.inputs) {
      // A table gives floats, so a boolean that is needed as it is stays with its node.
      const bool fuses = formulas[i] && !graph.values[owner].holds_integers();
      owners[input] = fuses && owners[input].value_or(owner) == owner ? owner : input;
    }
  }
  return is_inner;
}

}  // namespace

void FuseTables(Graph& graph) {
  const std::vector<bool> is_inner = FindInnerValues(graph);
  const auto formulas = FindFormulas(graph, is_inner);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const std::optional<Formula>& formula = formulas[i];
    Node& node = graph.nodes[i];
    if (!formula || graph.values[node.output].holds_integers()) continue;
    node.name = graph.nodes[formula->first_node].name;
    node.op = LookupTable{formula->expression};
    node.inputs = {formula->root};
  }
}

}  // namespace tare::passes
