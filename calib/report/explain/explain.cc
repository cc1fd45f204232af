#include "calib/report/explain/explain.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "calib/ptq/call_cost.h"
#include "calib/ptq/repair/sensitivity.h"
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

// Fills in each layer's part in the check's noise, and returns where that comes from.
Result<std::map<size_t, repair::LayerNoise>> Apportion(const repair::ProbedModel& model,
                                                       CalibrationData& data,
                                                       const QualityCheck& check,
                                                       std::span<const Gauge> gauges, int64_t calls,
                                                       std::map<size_t, LayerError>& layers) {
  TARE_ASSIGN_OR_RETURN(repair::Sensitivity sensitivity,
                        repair::MeasureSensitivity(model, gauges, {&check, 1}, data, calls));
  const std::vector<repair::LayerPrecision> precisions = repair::DescribeLayers(model.calibrated);
  std::vector<repair::LayerNoise>& found = sensitivity.checks[0];
  repair::ScaleTo(1, precisions, found);
  const std::vector<std::optional<size_t>> numbers = repair::NumberLayers(model.calibrated);
  std::map<size_t, repair::LayerNoise> shares;
  for (auto& [index, layer] : layers) {
    // A gated activation counts at its last node.
    if (!numbers[index] || std::find(numbers.begin() + static_cast<ptrdiff_t>(index) + 1,
                                     numbers.end(), numbers[index]) != numbers.end())
      continue;
    const size_t number = numbers[index].value();
    shares[index] = found[number];
    layer.share = found[number].Total(precisions[number]);
    layer.output_error = layer.share * std::pow(10, -check.db / 10);
  }
  return shares;
}

}  // namespace

Result<Explanation> Explain(Prepared& model, CalibrationData& data, const Quality& quality,
                            std::span<const Gauge> gauges) {
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, model.Calibrated());
  // A report passes over each call some twenty times, and should take no longer than the
  // calibration; except where both take no time.
  constexpr int64_t kSamplesPerCall = 48;
  constexpr double kNegligibleMultiplyAdds = 2e8;
  constexpr int64_t kMostCalls = 256;
  TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(calibrated, data));
  const int64_t calls = cost.CallsWithin(
      kNegligibleMultiplyAdds,
      std::clamp<int64_t>(std::ssize(data.samples()) / kSamplesPerCall, 4, kMostCalls), kMostCalls);
  TARE_ASSIGN_OR_RETURN(const auto trace,
                        search::Trace::Record(model, data, /*experiments=*/1, calls));
  Explanation explanation{.calls = trace.calls(),
                          .activations = FindActivationRanges(trace, model.quantizers()),
                          .weights = FindWeightRanges(trace.reference()),
                          .float_layers = FindFloatLayers(calibrated)};
  TARE_ASSIGN_OR_RETURN(auto layers, LayerProbe(trace, calibrated).MeasureAll());
  // Without data, any output shows which layers are noisy.
  const QualityCheck check = quality.checks.empty() ? QualityCheck() : *quality.Worst();
  if (!gauges.empty() && gauges[check.tensor].kind != OutputKind::kIgnored) {
    TARE_ASSIGN_OR_RETURN(const auto shares,
                          Apportion({trace.reference(), calibrated, model.device()}, data, check,
                                    gauges, calls, layers));
    if (!quality.checks.empty()) explanation.suggestions = Suggest(model, check, layers, shares);
  }
  for (const auto& [node, layer] : layers) explanation.layers.push_back(layer);
  return explanation;
}

}  // namespace tare::explain
