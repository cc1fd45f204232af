#include <optional>
#include <vector>

#include "models/passes/links.h"
#include "models/passes/passes.h"

namespace tare::passes {
namespace {

// Padding and other inputs would be clamped too.
bool CommutesWithClamps(const Op& op) {
  return PicksEntries(op) || (RuleOf(op) == QuantRule::kSharedGrid && !MovesEntries(op));
}

}  // namespace

void FuseClamps(Graph& graph) {
  Links links(graph);
  // For each value, the bounds that would clamp it and nothing else.
  std::vector<Bounds*> bounds_of(graph.values.size());
  for (Node& node : graph.nodes) {
    const ValueId input = node.inputs[0];
    Bounds* upstream = links.PrivateProducer(input) != nullptr ? bounds_of[input] : nullptr;
    const auto* table = As<LookupTable>(node.op);
    const std::optional<Bounds> clamp =
        table != nullptr ? table->expression.AsClamp() : std::nullopt;
    // Kernels want room between their bounds.
    if (clamp && upstream != nullptr && Then(*upstream, *clamp).min < Then(*upstream, *clamp).max) {
      *upstream = Then(*upstream, *clamp);
      bounds_of[node.output] = upstream;
      links.Bypass(node);
    } else {
      bounds_of[node.output] = CommutesWithClamps(node.op) ? upstream : BoundsOf(node.op);
    }
  }
}

}  // namespace tare::passes
