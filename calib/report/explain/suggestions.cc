#include "calib/report/explain/suggestions.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <ranges>
#include <set>
#include <string>

#include "calib/base/text.h"
#include "calib/scheme/recipe/pattern.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "models/quant/precision.h"

namespace tare::explain {
namespace {

constexpr size_t kSuggestions = 3;

bool IsNarrow(int32_t bits) { return bits > 0 && bits < kDeviceBits; }

Result<std::vector<Suggestion>> RemediesFor(const Prepared& model, size_t index,
                                            const LayerError& layer, LayerProbe& probe) {
  const Graph& graph = model.graph();
  const Node& node = graph.nodes[index];
  const std::string pattern = PatternFor(layer.name);
  const auto growth = [&](int32_t bits) {
    const Shape& weights = graph.values[node.inputs[Weighted::kWeights]].shape;
    return FormatBytes(ElementCount(weights).factor() * (bits - layer.weight_bits) / 8);
  };
  std::vector<Suggestion> remedies;
  // A starting file has no float weights to compare with.
  if (IsNarrow(layer.weight_bits) && model.init_checksum() == 0) {
    TARE_ASSIGN_OR_RETURN(const double left, probe.ErrorOfInputs(index));
    remedies.push_back({fmt::format("Give the weights of '{}' 8 bits. The file grows by {}.",
                                    layer.name, growth(kDeviceBits)),
                        ToToml(Rule{.name = pattern, .weights = {.bits = kDeviceBits}}),
                        layer.output_error - left});
  }
  if (IsNarrow(layer.input_bits) && DynamicRuleOf(node.op) == nullptr) {
    TARE_ASSIGN_OR_RETURN(const double left, probe.ErrorOfWeights(index));
    remedies.push_back(
        {fmt::format("Give the input of '{}' 8 bits. The file does not grow.", layer.name),
         ToToml(Rule{.name = pattern, .activations = {.bits = kDeviceBits}}),
         layer.output_error - left});
  }
  if (!remedies.empty()) return remedies;
  constexpr int32_t kFloatBits = 32;
  const std::string cost =
      layer.weight_bits > 0 ? ", and the file grows by " + growth(kFloatBits) : "";
  return std::vector<Suggestion>{
      {fmt::format("Keep '{}' in float. It runs slower{}.", layer.name, cost),
       ToToml(Rule{.name = pattern, .keep_float = true}), layer.output_error}};
}

}  // namespace

Result<std::vector<Suggestion>> Suggest(const Prepared& model,
                                        const std::map<size_t, LayerError>& layers,
                                        LayerProbe& probe) {
  std::vector<size_t> worst;
  const std::set<std::string> float_names = NamesForRules(model);
  for (const auto& [index, layer] : layers) {
    if (float_names.contains(layer.name)) worst.push_back(index);
  }
  std::ranges::stable_sort(worst, std::greater(),
                           [&](size_t i) { return layers.at(i).output_error; });
  std::vector<Suggestion> suggestions;
  for (const size_t index : worst | std::views::take(2 * kSuggestions)) {
    TARE_ASSIGN_OR_RETURN(const auto remedies, RemediesFor(model, index, layers.at(index), probe));
    std::ranges::copy_if(remedies, std::back_inserter(suggestions),
                         [](const Suggestion& each) { return each.error_removed > 0; });
  }
  std::ranges::stable_sort(suggestions, std::greater(), &Suggestion::error_removed);
  const auto has_narrow_weights = [](const LayerError& layer) {
    return IsNarrow(layer.weight_bits);
  };
  if (model.init_checksum() == 0 && !model.recipe().calibration.refines() &&
      std::ranges::any_of(layers | std::views::values, has_narrow_weights)) {
    suggestions.insert(
        suggestions.begin(),
        {"Learn how to round the weights, as --recipe best does. It takes minutes, and costs "
         "nothing on the device.",
         "[calibration]\nheld_out = 0.125\ngptq = true\nreconstruction = \"blocks\"\n"});
  }
  suggestions.resize(std::min(suggestions.size(), kSuggestions));
  return suggestions;
}

}  // namespace tare::explain
