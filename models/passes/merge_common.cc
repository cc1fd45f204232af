#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "models/passes/passes.h"
#include "models/serialize/serialize.h"

namespace tare::passes {
namespace {

// By their stored attributes. Layers with weights stay apart, so that each can be quantized and
// trained on its own.
bool IsSameNode(const Graph& graph, const Node& a, const Node& b) {
  return a.op.index() == b.op.index() && !HasWeights(a.op) && a.stays_float == b.stays_float &&
         a.source_grid == b.source_grid &&
         graph.values[a.output].shape == graph.values[b.output].shape &&
         graph.values[a.output].type == graph.values[b.output].type &&
         StoredAttributes(a.op) == StoredAttributes(b.op);
}

bool IsSameValue(const Graph& graph, ValueId a, ValueId b) {
  const Value& first = graph.values[a];
  const Value& second = graph.values[b];
  return a == b || (first.constant && second.constant && first.shape == second.shape &&
                    first.type == second.type &&
                    (first.constant == second.constant || *first.constant == *second.constant));
}

}  // namespace

void MergeCommonSubexpressions(Graph& graph) {
  // Keeps the pass linear where thousands of nodes read one value.
  constexpr size_t kMostCandidates = 64;
  std::vector<ValueId> replacement(graph.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  // By the inputs that are no constants.
  std::map<std::vector<ValueId>, std::vector<const Node*>> earlier;
  for (Node& node : graph.nodes) {
    for (ValueId& input : node.inputs) input = replacement[input];
    // A size that depends on the data is named after its node.
    if (Selects(node.op)) continue;
    std::vector<ValueId> key = node.inputs;
    std::erase_if(key, [&](ValueId id) { return graph.values[id].constant != nullptr; });
    std::vector<const Node*>& candidates = earlier[key];
    const auto same = std::ranges::find_if(candidates, [&](const Node* other) {
      return IsSameNode(graph, *other, node) &&
             std::ranges::equal(other->inputs, node.inputs,
                                [&](ValueId a, ValueId b) { return IsSameValue(graph, a, b); });
    });
    if (same != candidates.end()) {
      replacement[node.output] = (*same)->output;
    } else if (candidates.size() < kMostCandidates) {
      candidates.push_back(&node);
    }
  }
}

}  // namespace tare::passes
