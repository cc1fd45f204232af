#include "models/quant/parts.h"

#include <optional>
#include <set>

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
  std::vector<ValueId> parts;
  std::set<ValueId> seen;
  for (std::vector<ValueId> pending{value}; !pending.empty();) {
    const ValueId origin = Origin(graph, producers, pending.back());
    pending.pop_back();
    if (graph.values[origin].constant || !seen.insert(origin).second) continue;
    const Node* node = producers[origin] ? &graph.nodes[*producers[origin]] : nullptr;
    if (node != nullptr && Concatenates(node->op)) {
      pending.insert(pending.end(), node->inputs.rbegin(), node->inputs.rend());
    } else {
      parts.push_back(origin);
    }
  }
  return parts.size() > 1 ? parts : std::vector{value};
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
