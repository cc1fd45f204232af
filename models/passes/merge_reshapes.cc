#include <numeric>
#include <vector>

#include "models/passes/links.h"
#include "models/passes/passes.h"

namespace tare::passes {

void MergeReshapes(Graph& graph) {
  const Links links(graph);
  std::vector<ValueId> replacement(graph.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  for (Node& node : graph.nodes) {
    for (ValueId& input : node.inputs) input = replacement[input];
    const auto* reshape = As<Reshape>(node.op);
    if (reshape == nullptr) continue;
    // No number changes, so the other readers of the first Reshape do not matter.
    const Node* first = links.Producer(node.inputs[0]);
    if (first != nullptr && As<Reshape>(first->op) != nullptr) {
      if (links.PrivateProducer(first->output) != nullptr) node.name = first->name;
      node.inputs = first->inputs;
    }
    if (graph.values[node.inputs[0]].shape == reshape->shape) {
      replacement[node.output] = node.inputs[0];
    }
  }
  for (Port& output : graph.outputs) output.value = replacement[output.value];
}

}  // namespace tare::passes
