#include "calib/recipe/float_layers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "calib/recipe/layers.h"
#include "models/quant/precision.h"

namespace tare {
namespace {

// Whether a node is computed in float. Empty if it only moves values, and so can follow its
// neighbours.
using Choices = std::vector<std::optional<bool>>;

Choices Choose(const Graph& graph, const Recipe& recipe) {
  Choices choices;
  for (const Node& node : graph.nodes) {
    std::optional<bool>& keeps = choices.emplace_back();
    if (node.fixed_order || RuleOf(node.op) != QuantRule::kSharedGrid) keeps = node.fixed_order;
    for (const Rule& rule : recipe.rules) {
      if (rule.keep_float && Applies(rule, node)) keeps = rule.keep_float;
    }
  }
  return choices;
}

// The values that are moved, and no more, on their way to a float layer or to `ends`.
std::vector<bool> FindWantedInFloat(const Graph& graph, const Choices& choices,
                                    std::span<const Port> ends) {
  std::vector<bool> wanted(graph.values.size());
  for (const Port& port : ends) wanted[port.value] = true;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    if (!choices[i].value_or(wanted[graph.nodes[i].output])) continue;
    for (const ValueId input : graph.nodes[i].inputs) wanted[input] = true;
  }
  return wanted;
}

// The values whose entries reach an output as they are.
std::vector<bool> FindOutputEntries(const Graph& graph) {
  std::vector<bool> reaches(graph.values.size());
  for (const Port& port : graph.outputs) reaches[port.value] = true;
  for (const Node& node : graph.nodes | std::views::reverse) {
    const bool moves = RuleOf(node.op) == QuantRule::kSharedGrid && As<MaxPool>(node.op) == nullptr;
    for (const ValueId input : node.inputs)
      reaches[input] = reaches[input] || (moves && reaches[node.output]);
  }
  return reaches;
}

void MarkQuantizedValues(Graph& graph, const Choices& choices) {
  const std::vector<bool> for_layer = FindWantedInFloat(graph, choices, {});
  for (const Port& input : graph.inputs) {
    if (!for_layer[input.value]) graph.values[input.value].grid = FullGrid(kDeviceBits);
  }
  const std::vector<bool> wanted = FindWantedInFloat(graph, choices, graph.outputs);
  const std::vector<bool> in_output = FindOutputEntries(graph);
  const auto is_float = [&](ValueId id) {
    return !graph.values[id].constant && !graph.values[id].grid;
  };
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    Node& node = graph.nodes[i];
    // Joined in float, the parts of an output keep their own grids.
    const bool joins = As<Concat>(node.op) != nullptr && in_output[node.output];
    const bool follows =
        wanted[node.output] && (joins || std::ranges::any_of(node.inputs, is_float));
    if (choices[i].value_or(follows) || RuleOf(node.op) == QuantRule::kNoGrid) continue;
    graph.values[node.output].grid = FullGrid(kDeviceBits);
    node.fixed_order = false;
  }
}

}  // namespace

Status SeparateFloatLayers(Graph& graph, const Recipe& recipe) {
  MarkQuantizedValues(graph, Choose(graph, recipe));
  std::map<ValueId, ValueId> converted;
  for (Node& node : std::exchange(graph.nodes, {})) {
    const std::optional<AffineParams> grid = graph.values[node.output].grid;
    for (ValueId& input : node.inputs) {
      if (graph.values[input].constant || graph.values[input].grid == grid ||
          RuleOf(node.op) == QuantRule::kNoGrid) {
        continue;
      }
      if (!converted.contains(input)) {
        TARE_ASSIGN_OR_RETURN(converted[input],
                              graph.AddNode(node.name + (grid ? "/quantize" : "/dequantize"),
                                            Convert{}, {input}, graph.values[input].name));
        graph.values[converted[input]].grid = grid;
      }
      input = converted[input];
    }
    graph.nodes.push_back(std::move(node));
  }
  return {};
}

}  // namespace tare
