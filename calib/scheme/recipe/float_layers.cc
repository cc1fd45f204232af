#include "calib/scheme/recipe/float_layers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "calib/scheme/recipe/float_needs.h"
#include "calib/scheme/recipe/layers.h"
#include "calib/scheme/recipe/smoothing_layers.h"
#include "models/graph/roles.h"
#include "models/graph/selection.h"
#include "models/quant/precision.h"
#include "sdk/arith/limits.h"

namespace tare {
namespace {

// Whether a node is computed in float. Empty if it only moves values, and so can follow its
// neighbours.
using Choices = std::vector<std::optional<bool>>;

// The outputs of the matrix products that have quantized weights and a float result.
std::set<ValueId> FindHybrids(const Graph& graph, const Recipe& recipe,
                              std::span<const FloatNeed> needs) {
  std::set<ValueId> outputs;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (As<FullyConnected>(node.op) != nullptr && KeepsFloat(recipe, node) != true &&
        (recipe.dynamic.is_on() || needs[i] != FloatNeed::kAbsent) &&
        graph.values[node.inputs[Weighted::kWeights]].shape[1].factor() <= kMaxHybridDepth) {
      outputs.insert(node.output);
    }
  }
  return outputs;
}

// Those of the hybrid layers whose input is float. Without data, its statistics come from generated
// inputs, and those say something only after a normalization.
std::set<ValueId> FindSmoothed(const Graph& graph, const Recipe& recipe,
                               std::span<const FloatNeed> needs, const std::set<ValueId>& hybrids) {
  std::vector<bool> qualifies(graph.values.size());
  std::set<ValueId> outputs;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (hybrids.contains(node.output) && qualifies[node.inputs[0]]) outputs.insert(node.output);
    const bool is_normalized =
        As<Normalize>(node.op) != nullptr ||
        std::ranges::any_of(node.inputs, [&](ValueId id) -> bool { return qualifies[id]; });
    qualifies[node.output] =
        recipe.dynamic.is_on() ? is_normalized : needs[i] != FloatNeed::kAbsent;
  }
  return outputs;
}

DynamicRule ToRule(const DynamicRecipe& recipe) {
  using enum DynamicRecipe::Mode;
  DynamicRule rule{.bits = recipe.bits, .is_signed = recipe.is_signed};
  if (recipe.mode == kPerTensor) rule.mode = DynamicRule::Mode::kPerTensor;
  if (recipe.mode == kOnnx) rule.mode = DynamicRule::Mode::kOnnx;
  rule.reduce_range =
      recipe.reduce_range.value_or(recipe.mode == kPerTensor && recipe.bits == kDeviceBits);
  return rule;
}

// A static hybrid layer counts as an integer one, for the sake of its input.
Choices Choose(const Graph& graph, const Recipe& recipe, const std::set<ValueId>& hybrids) {
  const std::vector<FloatNeed> needs = FindFloatNeeds(graph);
  Choices choices;
  for (const Node& node : graph.nodes) {
    const FloatNeed need = needs[choices.size()];
    std::optional<bool>& keeps = choices.emplace_back(KeepsFloat(recipe, node));
    if (recipe.dynamic.is_on() || hybrids.contains(node.output)) {
      keeps = recipe.dynamic.is_on();
    } else if (RuleOf(node.op) == QuantRule::kNoGrid) {
      keeps = keeps.value_or(false);
    } else if (need == FloatNeed::kRequired ||
               (!keeps && (need == FloatNeed::kPreferred || node.fixed_order))) {
      keeps = true;
    } else if (!keeps && RuleOf(node.op) != QuantRule::kSharedGrid) {
      keeps = false;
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
    const bool moves = MovesEntries(node.op);
    for (const ValueId input : node.inputs)
      reaches[input] = reaches[input] || (moves && reaches[node.output]);
  }
  return reaches;
}

void MarkQuantizedValues(Graph& graph, const Recipe& recipe, const std::set<ValueId>& hybrids) {
  const Choices choices = Choose(graph, recipe, hybrids);
  const std::vector<bool> unquantizable = FindUnquantizable(graph);
  const std::vector<bool> for_layer = FindWantedInFloat(graph, choices, {});
  for (const Port& input : graph.inputs) {
    if (for_layer[input.value] || unquantizable[input.value] || recipe.dynamic.is_on()) continue;
    graph.values[input.value].grid = FullGrid(kDeviceBits);
  }
  const std::vector<bool> wanted = FindWantedInFloat(graph, choices, graph.outputs);
  const std::vector<bool> in_output = FindOutputEntries(graph);
  const bool has_counts = HasCounts(graph);
  const auto is_float = [&](ValueId id) {
    return !graph.values[id].constant && !graph.values[id].grid;
  };
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    Node& node = graph.nodes[i];
    // Joined in float, the parts of an output keep their own grids.
    const bool joins = Concatenates(node.op) && in_output[node.output];
    const bool follows =
        wanted[node.output] && (joins || std::ranges::any_of(node.inputs, is_float));
    // An index or a count that is off by a rounding error would be another, and a mask has no
    // tolerance.
    if (unquantizable[node.output] || has_counts) node.fixed_order = HasFixedOrder(graph, node);
    if (hybrids.contains(node.output)) {
      if (recipe.dynamic.is_on()) As<FullyConnected>(node.op)->dynamic = ToRule(recipe.dynamic);
      continue;
    }
    if (choices[i].value_or(follows) || RuleOf(node.op) == QuantRule::kNoGrid) continue;
    graph.values[node.output].grid = FullGrid(kDeviceBits);
    node.fixed_order = false;
  }
}

}  // namespace

Status SeparateFloatLayers(Graph& graph, const Recipe& recipe) {
  const std::vector<FloatNeed> needs = FindFloatNeeds(graph);
  const std::set<ValueId> hybrids = FindHybrids(graph, recipe, needs);
  if (recipe.calibration.smoothing > 0) {
    TARE_RETURN_IF_ERROR(AddSmoothingLayers(graph, FindSmoothed(graph, recipe, needs, hybrids)));
  }
  MarkQuantizedValues(graph, recipe, hybrids);
  std::map<ValueId, ValueId> converted;
  for (Node& node : std::exchange(graph.nodes, {})) {
    std::optional<AffineParams> grid = graph.values[node.output].grid;
    if (hybrids.contains(node.output) && !recipe.dynamic.is_on()) grid = FullGrid(kDeviceBits);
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
