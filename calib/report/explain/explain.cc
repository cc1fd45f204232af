#include "calib/report/explain/explain.h"

#include <utility>

#include "calib/report/explain/layer_probe.h"
#include "calib/report/explain/ranges.h"
#include "calib/report/explain/suggestions.h"
#include "calib/scheme/recipe/layers.h"
#include "models/graph/roles.h"
#include "models/quant/precision.h"

namespace tare::explain {
namespace {

// Without those that only move values, or work on masks and positions.
std::vector<FloatLayer> FindFloatLayers(const Graph& graph) {
  const std::vector<bool> unquantizable = FindUnquantizable(graph);
  std::vector<FloatLayer> layers;
  for (const Node& node : graph.nodes) {
    if (graph.values[node.output].grid || IsHybrid(graph, node) || !Applies(Rule(), node) ||
        unquantizable[node.output] || RuleOf(node.op) == QuantRule::kSharedGrid ||
        RuleOf(node.op) == QuantRule::kNoGrid) {
      continue;
    }
    layers.push_back({node.name, std::string(NameOf(node.op))});
  }
  return layers;
}

}  // namespace

Result<Explanation> Explain(Prepared& model, CalibrationData& data) {
  TARE_ASSIGN_OR_RETURN(Graph calibrated, model.Calibrated());
  TARE_ASSIGN_OR_RETURN(const auto trace,
                        search::Trace::Record(model, data, std::ssize(calibrated.nodes)));
  Explanation explanation{.calls = trace.calls(),
                          .activations = FindActivationRanges(trace, model.quantizers()),
                          .weights = FindWeightRanges(trace.reference()),
                          .float_layers = FindFloatLayers(calibrated)};
  LayerProbe probe(trace, std::move(calibrated));
  TARE_ASSIGN_OR_RETURN(const auto layers, probe.MeasureAll());
  for (const auto& [node, layer] : layers) explanation.layers.push_back(layer);
  TARE_ASSIGN_OR_RETURN(explanation.suggestions, Suggest(model, layers, probe));
  return explanation;
}

}  // namespace tare::explain
