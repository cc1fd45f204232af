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

// The value of a constant that acts as one number on the node's other input.
std::optional<float> AsScalar(const Graph& graph, const Node& node, size_t index) {
  const Value& value = graph.values[node.inputs[index]];
  if (As<Binary>(node.op) == nullptr || !value.constant || ElementCount(value.shape) != 1 ||
      value.shape.size() > graph.values[node.inputs[1 - index]].shape.size()) {
    return std::nullopt;
  }
  return value.elements<float>().front();
}

Expression Combine(const Op& binary, const Expression& a, const Expression& b) {
  if (As<Add>(binary) != nullptr) return a + b;
  if (As<Subtract>(binary) != nullptr) return a - b;
  if (As<Multiply>(binary) != nullptr) return a * b;
  if (As<Minimum>(binary) != nullptr) return Apply(Function::kMin, a, b);
  if (As<Maximum>(binary) != nullptr) return Apply(Function::kMax, a, b);
  if (const auto* pairwise = As<Pairwise>(binary)) return Apply(pairwise->function, a, b);
  return Apply(Function::kMax, a, 0.0f) + (b * Apply(Function::kMin, a, 0.0f));
}

// The node's formula, if it is elementwise and its operands have one root.
// `formulas` has those of the operands that may be inlined.
std::optional<Formula> Compose(const Graph& graph, size_t index,
                               const std::vector<std::optional<Formula>>& formulas) {
  const Node& node = graph.nodes[index];
  const auto* table = As<Table>(node.op);
  const auto* binary = As<Binary>(node.op);
  if (table == nullptr && binary == nullptr) return std::nullopt;
  std::optional<ValueId> root;
  size_t first_node = index;
  std::vector<Expression> operands;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (const std::optional<float> scalar = AsScalar(graph, node, i)) {
      operands.emplace_back(*scalar);
      continue;
    }
    Formula operand = formulas[node.inputs[i]].value_or(Formula{node.inputs[i], {}, index});
    if (root.value_or(operand.root) != operand.root) return std::nullopt;
    root = operand.root;
    first_node = std::min(first_node, operand.first_node);
    operands.push_back(std::move(operand.expression));
  }
  if (!root) return std::nullopt;
  if (table != nullptr) return Formula{*root, table->expression.Of(operands[0]), first_node};
  return Formula{*root, Clamp(Combine(node.op, operands[0], operands[1]), binary->bounds),
                 first_node};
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
      owners[input] = formulas[i] && owners[input].value_or(owner) == owner ? owner : input;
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
    if (!formula) continue;
    Node& node = graph.nodes[i];
    node.name = graph.nodes[formula->first_node].name;
    node.op = Table{formula->expression};
    node.inputs = {formula->root};
  }
}

}  // namespace tare::passes
