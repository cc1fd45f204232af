#include "calib/scheme/recipe/float_needs.h"

#include <algorithm>

#include "models/graph/roles.h"

namespace tare {

std::vector<FloatNeed> FindFloatNeeds(const Graph& graph, const std::set<ValueId>& float_results) {
  std::vector<bool> in_float = FindUnquantizable(graph);
  // Rounding errors would add up in a state.
  for (const Recurrence& state : graph.states) in_float[graph.inputs[state.input].value] = true;
  std::vector<FloatNeed> needs;
  for (const Node& node : graph.nodes) {
    FloatNeed& need = needs.emplace_back(FloatNeed::kAbsent);
    if (in_float[node.output] || RuleOf(node.op) == QuantRule::kFloat) {
      need = FloatNeed::kRequired;
    } else if (As<Conv>(node.op) == nullptr &&
               std::ranges::any_of(node.inputs, [&](ValueId id) -> bool { return in_float[id]; })) {
      need = FloatNeed::kPreferred;
    }
    in_float[node.output] = need != FloatNeed::kAbsent || float_results.contains(node.output);
  }

  std::vector<bool> read_in_float(graph.values.size());
  std::vector<bool> read_as_codes(graph.values.size());
  for (const Port& output : graph.outputs) read_as_codes[output.value] = true;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    if (needs[i] == FloatNeed::kAbsent && As<Conv>(node.op) == nullptr &&
        read_in_float[node.output] && !read_as_codes[node.output]) {
      needs[i] = FloatNeed::kPreferred;
    }
    if (ReadsOnlyShape(node.op)) continue;
    const bool takes_codes = needs[i] == FloatNeed::kAbsent || IsProduct(node.op) ||
                             GivesWinner(node.op) || Selects(node.op);
    for (const ValueId input : node.inputs)
      (takes_codes ? read_as_codes : read_in_float)[input] = true;
  }
  return needs;
}

}  // namespace tare
