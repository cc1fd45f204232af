#include "models/graph/roles.h"

#include <algorithm>
#include <optional>
#include <set>

#include "models/graph/sentinel.h"

namespace tare {
namespace {

bool IsElementwiseOrMoves(const Op& op) { return IsElementwise(op) || MovesEntries(op); }

// Whether it puts a sentinel in place of some of its input, rather than clamps at one.
bool FillsWith(bool (*is_sentinel)(float), const Op& op) {
  const auto* table = As<LookupTable>(op);
  if (table == nullptr) return false;
  const auto terms = table->expression.terms();
  return std::ranges::any_of(terms, [&](const Term& term) {
    return term.function == Function::kKeep && terms[term.b].function == Function::kConstant &&
           is_sentinel(terms[term.b].constant);
  });
}

bool Holds(bool (*is_sentinel)(float), const Value& value) {
  const auto* floats = std::get_if<std::vector<float>>(value.constant.get());
  return floats != nullptr && std::ranges::any_of(*floats, is_sentinel);
}

bool Compares(const Op& op) {
  const auto* table = As<LookupTable>(op);
  const auto* pairwise = As<Pairwise>(op);
  if (table != nullptr) return IsComparison(table->expression.terms().back().function);
  return pairwise != nullptr && IsComparison(pairwise->function);
}

std::vector<bool> FindIndexValues(const Graph& graph) {
  std::vector<bool> found(graph.values.size());
  for (const Port& input : graph.inputs)
    found[input.value] = graph.values[input.value].holds_integers();
  for (const Node& node : graph.nodes) {
    const auto is_found = [&](ValueId id) -> bool { return found[id]; };
    const auto fits = [&](ValueId id) { return found[id] || graph.values[id].constant; };
    found[node.output] =
        graph.values[node.output].holds_integers() || Compares(node.op) ||
        (!HasWeights(node.op) && !graph.values[node.output].grid &&
         std::ranges::any_of(node.inputs, is_found) && std::ranges::all_of(node.inputs, fits));
    for (const ValueId output : node.more_outputs)
      found[output] = graph.values[output].holds_integers();
  }
  return found;
}

// What can only be a mask, if it reaches a softmax beside scores.
std::vector<bool> FindMaskSources(const Graph& graph) {
  std::vector<bool> sources = FindIndexValues(graph);
  std::vector<bool> reaches_scores(graph.values.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (As<Softmax>(node->op) != nullptr || ReadsOnlyShape(node->op)) continue;
    if (FillsWith(IsSentinel, node->op)) sources[node->output] = true;
    for (const ValueId input : node->inputs) {
      if (!IsElementwiseOrMoves(node->op) || reaches_scores[node->output]) {
        reaches_scores[input] = true;
      } else if (graph.values[input].constant) {
        sources[input] = Holds(IsSentinel, graph.values[input]);
      }
    }
  }
  for (const Port& input : graph.inputs) {
    if (!reaches_scores[input.value]) sources[input.value] = true;
  }
  return sources;
}

// Some sentinels are so low that they give a mask away, wherever it goes.
std::vector<bool> FindEvidentMasks(const Graph& graph) {
  const auto is_evident = [](float value) { return value <= -1e8f; };
  std::vector<bool> masks(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (!IsElementwise(node.op) && RuleOf(node.op) != QuantRule::kSharedGrid) continue;
    masks[node.output] = FillsWith(is_evident, node.op);
    for (const ValueId input : node.inputs) {
      if (Holds(is_evident, graph.values[input])) masks[input] = true;
      if (masks[input]) masks[node.output] = true;
    }
  }
  return masks;
}

}  // namespace

std::vector<bool> FindMasks(const Graph& graph) {
  const std::vector<bool> sources = FindMaskSources(graph);
  const std::vector<std::optional<size_t>> producers = FindProducers(graph);
  std::vector<bool> masks = FindEvidentMasks(graph);
  for (const Node& softmax : graph.nodes) {
    if (As<Softmax>(softmax.op) == nullptr) continue;
    std::set<ValueId> upstream;
    bool has_scores = false;
    for (std::vector pending{softmax.inputs[0]}; !pending.empty();) {
      const ValueId id = pending.back();
      pending.pop_back();
      if (!upstream.insert(id).second || !producers[id]) continue;
      const Node& node = graph.nodes[*producers[id]];
      if (IsElementwiseOrMoves(node.op)) {
        pending.insert(pending.end(), node.inputs.begin(), node.inputs.end());
      } else {
        has_scores = has_scores || !sources[id];
      }
    }
    std::set<size_t> in_order;
    for (const ValueId id : upstream) {
      const bool is_input = !producers[id] && !graph.values[id].constant;
      if (sources[id] && (has_scores || !is_input)) masks[id] = true;
      if (producers[id]) in_order.insert(*producers[id]);
    }
    for (const size_t index : in_order) {
      const Node& node = graph.nodes[index];
      if (IsElementwiseOrMoves(node.op) &&
          std::ranges::any_of(node.inputs, [&](ValueId id) -> bool { return masks[id]; })) {
        masks[node.output] = true;
      }
    }
  }
  return masks;
}

std::vector<bool> FindUnquantizable(const Graph& graph) {
  std::vector<bool> found = FindIndexValues(graph);
  const std::vector<bool> masks = FindMasks(graph);
  for (ValueId id = 0; id < found.size(); ++id) found[id] = found[id] || masks[id];
  return found;
}

}  // namespace tare
