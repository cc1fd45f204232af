#include "calib/recipe/float_layers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "calib/recipe/layers.h"
#include "models/quant/precision.h"

namespace tare {
namespace {

// Empty for a layer that only moves values, and so can follow its neighbours.
std::optional<bool> KeepsFloat(const Recipe& recipe, const Node& node) {
  std::optional<bool> keeps;
  if (RuleOf(node.op) != QuantRule::kSharedGrid) keeps = false;
  for (const Rule& rule : recipe.rules) {
    if (rule.keep_float && Applies(rule, node)) keeps = rule.keep_float;
  }
  return keeps;
}

// The values that are moved, and no more, on their way to a float layer or to `ends`.
std::vector<bool> FindWantedInFloat(const Graph& graph, const Recipe& recipe,
                                    std::span<const Port> ends) {
  std::vector<bool> wanted(graph.values.size());
  for (const Port& port : ends) wanted[port.value] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!KeepsFloat(recipe, *node).value_or(wanted[node->output])) continue;
    for (const ValueId input : node->inputs) wanted[input] = true;
  }
  return wanted;
}

void MarkQuantizedValues(Graph& graph, const Recipe& recipe) {
  const std::vector<bool> for_layer = FindWantedInFloat(graph, recipe, {});
  for (const Port& input : graph.inputs) {
    if (!for_layer[input.value]) graph.values[input.value].grid = FullGrid(kDeviceBits);
  }
  const std::vector<bool> wanted = FindWantedInFloat(graph, recipe, graph.outputs);
  const auto is_float = [&](ValueId id) {
    return !graph.values[id].constant && !graph.values[id].grid;
  };
  for (const Node& node : graph.nodes) {
    const bool between_floats = wanted[node.output] && std::ranges::any_of(node.inputs, is_float);
    if (!KeepsFloat(recipe, node).value_or(between_floats)) {
      graph.values[node.output].grid = FullGrid(kDeviceBits);
    }
  }
}

}  // namespace

Status SeparateFloatLayers(Graph& graph, const Recipe& recipe) {
  MarkQuantizedValues(graph, recipe);
  std::map<ValueId, ValueId> converted;
  for (Node& node : std::exchange(graph.nodes, {})) {
    const std::optional<AffineParams> grid = graph.values[node.output].grid;
    for (ValueId& input : node.inputs) {
      if (graph.values[input].constant || graph.values[input].grid == grid) continue;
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
