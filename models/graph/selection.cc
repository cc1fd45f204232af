#include "models/graph/selection.h"

#include <algorithm>

namespace tare {

bool HasCounts(const Graph& graph) { return std::ranges::any_of(graph.nodes, Counts, &Node::op); }

std::vector<bool> FindSelected(const Graph& graph) {
  std::vector<bool> selected(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (!Selects(node.op) &&
        std::ranges::none_of(node.inputs, [&](ValueId id) -> bool { return selected[id]; }))
      continue;
    for (const ValueId output : OutputsOf(node)) selected[output] = true;
  }
  return selected;
}

}  // namespace tare
