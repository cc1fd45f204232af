#include "calib/report/explain/layer_probe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "calib/base/interface/closeness.h"
#include "calib/scheme/recipe/layers.h"
#include "models/quant/parts.h"
#include "models/quant/placement.h"
#include "models/quant/precision.h"

namespace tare::explain {
namespace {

double SqnrDb(const at::Tensor& wanted, const at::Tensor& actual) {
  const auto energy = [](const at::Tensor& tensor) {
    return tensor.nan_to_num(0, 0, 0).square().sum(at::kDouble).item<double>();
  };
  const double noise = energy(actual.sub(wanted));
  return noise == 0 ? kMostDb
                    : std::clamp(10 * std::log10(energy(wanted) / noise), -kMostDb, kMostDb);
}

LayerError Describe(const Graph& graph, const Node& node) {
  LayerError layer{node.name, std::string(NameOf(node.op))};
  const std::span<const AffineParams> grids = WeightGridsOf(graph, node);
  if (!grids.empty()) layer.weight_bits = BitsOf(grids[0]);
  if (const DynamicRule* rule = DynamicRuleOf(node.op)) layer.input_bits = rule->bits;
  for (const ValueId id : ActivationInputs(node)) {
    const std::optional<AffineParams>& grid = graph.values[id].grid;
    if (grid && (layer.input_bits == 0 || BitsOf(*grid) < layer.input_bits)) {
      layer.input_bits = BitsOf(*grid);
    }
  }
  return layer;
}

// A rule can name it, and it does more than move values.
bool IsMeasured(const Node& node) {
  return Applies(Rule(), node) && RuleOf(node.op) != QuantRule::kSharedGrid &&
         RuleOf(node.op) != QuantRule::kNoGrid;
}

}  // namespace

LayerProbe::LayerProbe(const search::Trace& trace, Graph calibrated)
    : trace_(trace), calibrated_(std::move(calibrated), trace.device()) {}

Result<std::map<size_t, LayerError>> LayerProbe::MeasureAccumulated() {
  const Graph& graph = calibrated_.graph();
  std::map<size_t, LayerError> layers;
  std::map<ValueId, LayerError*> by_output;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const LayerError layer = Describe(graph, node);
    if (!IsMeasured(node) || layer.weight_bits + layer.input_bits == 0) continue;
    if (trace_.values().contains(node.output)) by_output[node.output] = &(layers[i] = layer);
  }
  const auto compare = [&](ValueId id, const at::Tensor& unrounded) {
    by_output.at(id)->accumulated_db = SqnrDb(trace_.values().at(id), unrounded);
    return Status();
  };
  calibrated_.SetQuantizers(true);
  TARE_RETURN_IF_ERROR(trace_
                           .RunFrom(calibrated_, 0, ComparableOutputs(graph),
                                    {compare, [&](ValueId id) { return by_output.contains(id); }})
                           .status());
  return layers;
}

Result<std::map<size_t, LayerError>> LayerProbe::MeasureAll() {
  const Graph& graph = calibrated_.graph();
  TARE_ASSIGN_OR_RETURN(auto layers, MeasureAccumulated());
  for (auto& [index, layer] : layers) {
    const Node& node = graph.nodes[index];
    calibrated_.SetQuantizers(false);
    for (const ValueId id : node.inputs) calibrated_.SetQuantizer(id, true);
    TARE_ASSIGN_OR_RETURN(const auto results,
                          trace_.RunFrom(calibrated_, index, std::array{node.output}));
    layer.alone_db = SqnrDb(trace_.values().at(node.output), results[0]);
  }
  return layers;
}

std::set<std::string> NamesForRules(const Prepared& model) {
  std::set<std::string> names;
  for (const Node& node : model.float_graph().nodes) names.insert(node.name);
  return names;
}

}  // namespace tare::explain
