#include "calib/ptq/repair/user_choices.h"

#include <algorithm>
#include <ranges>

#include "calib/verify/quality/judged.h"
#include "models/quant/placement.h"
#include "models/quant/precision.h"

namespace tare::repair {

UserChoices::UserChoices(const Graph& float_graph, const Recipe& recipe) {
  const std::vector<FixedRoundings> fixed = FindFixedRoundings(float_graph, recipe);
  for (const Node* node : LayersOf(float_graph))
    layers_.push_back({fixed[node - float_graph.nodes.data()], HasWeights(node->op)});
  layers_.push_back({{.inputs = FixesActivations(recipe)}});
}

bool UserChoices::any() const {
  return std::ranges::any_of(
      layers_, [](const Fixed& layer) { return layer.inputs || layer.weights || layer.output; });
}

bool UserChoices::all() const {
  return std::ranges::all_of(layers_, [](const Fixed& layer) {
    return layer.inputs && (layer.weights || !layer.has_weights);
  });
}

bool UserChoices::AreKept(std::span<const LayerPrecision> asked,
                          std::span<const LayerPrecision> repaired) const {
  for (size_t i = 0; i < layers_.size(); ++i) {
    const LayerPrecision& was = asked[i];
    const LayerPrecision& is = repaired[i];
    constexpr auto kOwnBits = &LayerPrecision::Input::own_bits;
    const bool has_same_inputs = was.is_dynamic == is.is_dynamic &&
                                 std::ranges::equal(was.inputs, is.inputs, {}, kOwnBits, kOwnBits);
    if ((layers_[i].inputs && !has_same_inputs) ||
        (layers_[i].weights && was.weight_bits != is.weight_bits) ||
        (layers_[i].output && was.output_bits != is.output_bits))
      return false;
  }
  return true;
}

UserChoices::Graphs UserChoices::Separate(const Graph& calibrated,
                                          const Graph& float_constants) const {
  Graphs graphs{float_constants, calibrated};
  auto& [reference, open] = graphs;
  reference.purpose = open.purpose = Purpose::kReference;
  for (Value& value : reference.values) {
    value.grid.reset();
    value.channel_grids.clear();
    value.block_size = 0;
    value.blocks.reset();
  }
  std::vector<bool> is_fixed(open.values.size());
  for (const ValueId id : JudgedValues(open)) is_fixed[id] = layers_.back().inputs;
  const std::vector<std::optional<size_t>> numbers = NumberLayers(open);
  for (size_t i = open.nodes.size(); i-- > 0;) {
    Node& node = open.nodes[i];
    const bool fixes_inputs =
        numbers[i] ? layers_[numbers[i].value()].inputs : is_fixed[node.output];
    for (const ValueId id : ActivationInputs(node)) is_fixed[id] = is_fixed[id] || fixes_inputs;
    if (numbers[i] && layers_[numbers[i].value()].output) is_fixed[node.output] = true;
    if (auto* weighted = As<Weighted>(node.op)) {
      As<Weighted>(reference.nodes[i].op)->dynamic.reset();
      if (fixes_inputs) weighted->dynamic.reset();
    }
    if (!numbers[i] || !layers_[numbers[i].value()].weights) continue;
    for (const ValueId id : node.inputs | std::views::drop(1))
      reference.values[id] = calibrated.values[id];
  }
  for (const Node& node : open.nodes) {
    if (RuleOf(node.op) == QuantRule::kSharedGrid && is_fixed[node.inputs[0]])
      is_fixed[node.output] = true;
  }
  for (ValueId id = 0; id < is_fixed.size(); ++id) {
    if (is_fixed[id]) open.values[id].grid.reset();
  }
  return graphs;
}

bool ChoosesPrecision(const Recipe& recipe) {
  return recipe.weights.bits || FixesActivations(recipe) || !recipe.rules.empty() ||
         !recipe.quality.repairs();
}

}  // namespace tare::repair
