#include "models/quant/parts.h"

#include <optional>
#include <set>

#include "models/graph/selection.h"

namespace tare {
namespace {

using Producers = std::vector<std::optional<size_t>>;

bool KeepsValues(const Op& op) {
  const auto* table = As<LookupTable>(op);
  return (table != nullptr && table->expression == Expression()) || Converts(op) ||
         TraitsOf(op).gives == OutputType::kStated || Reorders(op);
}

ValueId Origin(const Graph& graph, const Producers& producers, ValueId value) {
  while (producers[value] && KeepsValues(graph.nodes[*producers[value]].op)) {
    value = graph.nodes[*producers[value]].inputs[0];
  }
  return value;
}

}  // namespace

std::vector<ValueId> PartsOf(const Graph& graph, ValueId value) {
  const Producers producers = FindProducers(graph);
  const std::vector<bool> selected = FindSelected(graph);
  std::vector<ValueId> parts;
  std::set<ValueId> seen;
  for (std::vector<ValueId> pending{value}; !pending.empty();) {
    const ValueId origin = Origin(graph, producers, pending.back());
    pending.pop_back();
    if (graph.values[origin].constant || !seen.insert(origin).second) continue;
    const Node* node = producers[origin] ? &graph.nodes[*producers[origin]] : nullptr;
    // Integers on the way are masks and labels, which are as abrupt as the selection.
    const bool is_abrupt =
        selected[origin] || (selected[value] && graph.values[origin].holds_integers());
    if (node != nullptr && (is_abrupt || Concatenates(node->op))) {
      if (!ReadsOnlyShape(node->op))
        pending.insert(pending.end(), node->inputs.rbegin(), node->inputs.rend());
    } else {
      parts.push_back(origin);
    }
  }
  return parts.size() > 1 || selected[value] ? parts : std::vector{value};
}

std::vector<ValueId> ComparableOutputs(const Graph& graph) {
  const std::vector<bool> selected = FindSelected(graph);
  std::vector<ValueId> values;
  for (const Port& output : graph.outputs) {
    const std::vector parts =
        selected[output.value] ? PartsOf(graph, output.value) : std::vector{output.value};
    values.insert(values.end(), parts.begin(), parts.end());
  }
  return values;
}

const Node* SourceOf(const Graph& graph, ValueId value) {
  const Producers producers = FindProducers(graph);
  const std::optional<size_t> producer = producers[Origin(graph, producers, value)];
  return producer ? &graph.nodes[*producer] : nullptr;
}

const Node* WinnerBehind(const Graph& graph, ValueId value) {
  const Producers producers = FindProducers(graph);
  while (const std::optional<size_t> producer = producers[Origin(graph, producers, value)]) {
    const Node& node = graph.nodes[*producer];
    if (GivesWinner(node.op)) return &node;
    if (RuleOf(node.op) != QuantRule::kSharedGrid || node.inputs.size() > 1) break;
    value = node.inputs[0];
  }
  return nullptr;
}

}  // namespace tare
