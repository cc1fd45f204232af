#include "calib/verify/quality/judged.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "calib/base/spelling.h"
#include "calib/data/tokens.h"
#include "calib/scheme/recipe/pattern.h"
#include "models/graph/roles.h"
#include "models/graph/selection.h"
#include "models/graph/states.h"
#include "models/quant/parts.h"
#include "models/quant/placement.h"

namespace tare {

namespace {

// If the value is computed from integers and comparisons alone: the real tensors that those are
// made from.
std::vector<ValueId> FindDecided(const Graph& graph, const std::vector<bool>& unquantizable,
                                 ValueId value) {
  std::vector<ValueId> decided;
  std::set<ValueId> pending{value};
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (pending.erase(node.output) == 0 || ReadsOnlyShape(node.op)) continue;
    for (const ValueId input : ActivationInputs(node)) {
      if (graph.values[input].constant) continue;
      if (unquantizable[node.output] && !unquantizable[input]) {
        decided.push_back(input);
      } else {
        pending.insert(input);
      }
    }
  }
  // Token ids are data too. Otherwise masked attention would pass for a decision.
  const bool reads_data = std::ranges::any_of(graph.inputs, [&](const Port& input) {
    return pending.contains(input.value) && (!unquantizable[input.value] || input.index_limit > 0);
  });
  return reads_data ? std::vector<ValueId>() : decided;
}

}  // namespace

std::vector<JudgedTensor> FindJudgedTensors(const Graph& graph) {
  // The other outputs of a language model are its cache.
  const size_t outputs = AsLanguageModel(graph) ? 1 : graph.outputs.size();
  const std::vector<bool> selected = FindSelected(graph);
  std::vector<JudgedTensor> tensors;
  for (size_t i = 0; i < outputs; ++i) {
    const Port& output = graph.outputs[i];
    for (const ValueId part : PartsOf(graph, output.value)) {
      const Node* winner = WinnerBehind(graph, part);
      const ValueId value = winner != nullptr ? winner->inputs[0] : part;
      // A detector's outputs all come from one selection.
      if (selected[output.value] && std::ranges::count(tensors, value, &JudgedTensor::value) > 0)
        continue;
      tensors.push_back(
          {value,
           part == output.value ? output.name : output.name + ", part " + graph.values[part].name,
           i});
    }
  }
  const std::vector<bool> unquantizable = FindUnquantizable(graph);
  for (size_t i = 0; i < outputs; ++i) {
    const Port& output = graph.outputs[i];
    if (selected[output.value] || WinnerBehind(graph, output.value) != nullptr) continue;
    for (const ValueId value : FindDecided(graph, unquantizable, output.value))
      tensors.push_back({value, output.name + ", decided by " + graph.values[value].name, i,
                         /*precedes_decision=*/true});
  }
  std::vector<bool> is_weighed(graph.values.size());
  for (const Node& node : graph.nodes) {
    is_weighed[node.output] =
        (selected[node.output] && IsProduct(node.op)) ||
        std::ranges::any_of(node.inputs, [&](ValueId id) -> bool { return is_weighed[id]; });
  }
  for (size_t i = 0; i < outputs; ++i) {
    const Port& output = graph.outputs[i];
    if (is_weighed[output.value] && !graph.values[output.value].holds_integers())
      tensors.push_back(
          {output.value, output.name, i, /*precedes_decision=*/false, /*follows_selection=*/true});
  }
  return tensors;
}

std::vector<ValueId> JudgedValues(const Graph& graph, bool after_selection) {
  std::vector<ValueId> values;
  for (const JudgedTensor& tensor : FindJudgedTensors(graph)) {
    if (after_selection || !tensor.follows_selection) values.push_back(tensor.value);
  }
  return values;
}

std::optional<OutputKind> StatedKind(const OutputKinds& kinds, std::string_view output) {
  const auto found = std::ranges::find_if(kinds, [&](const auto& patterns) {
    return patterns && std::ranges::any_of(*patterns, [&](const std::string& pattern) {
             return Matches(pattern, output);
           });
  });
  if (found == kinds.end()) return std::nullopt;
  return static_cast<OutputKind>(found - kinds.begin());
}

OutputKinds IgnoringStates(const Graph& graph, OutputKinds kinds) {
  const std::vector<size_t> results = FindResults(graph);
  auto& ignored = kinds[static_cast<size_t>(OutputKind::kIgnored)];
  for (const Recurrence& state : graph.states) {
    const std::string& name = graph.outputs[state.output].name;
    if (std::ranges::count(results, state.output) > 0 || StatedKind(kinds, name)) continue;
    (ignored ? *ignored : ignored.emplace()).push_back(name);
  }
  return kinds;
}

Status CheckOutputKinds(const Graph& graph, const OutputKinds& kinds) {
  std::vector<std::string> names;
  for (const Port& output : graph.outputs) names.push_back(output.name);
  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    for (const std::string& pattern : kinds[kind].value_or(std::vector<std::string>())) {
      bool is_matched = false;
      for (const std::string& name : names) {
        if (!Matches(pattern, name)) continue;
        is_matched = true;
        const auto first = static_cast<size_t>(StatedKind(kinds, name).value());
        if (first == kind) continue;
        return InvalidArgument(fmt::format("output '{}' is said to be both {} and {}; keep one",
                                           name, kOutputKindNames[first], kOutputKindNames[kind]));
      }
      if (is_matched) continue;
      return InvalidArgument(
          fmt::format("'{}' is said to be {}, but matches no output; they are {}", pattern,
                      kOutputKindNames[kind], ListChoices(names, pattern)));
    }
  }
  return {};
}

}  // namespace tare
