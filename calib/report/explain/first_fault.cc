#include "calib/report/explain/first_fault.h"

#include <set>
#include <string>
#include <utility>

#include "calib/report/explain/layer_probe.h"
#include "calib/scheme/recipe/layers.h"
#include "models/quant/placement.h"

namespace tare::explain {
namespace {

std::vector<std::string> FindSources(const Graph& graph, size_t index,
                                     std::set<std::string> nameable) {
  constexpr size_t kMostSources = 4;
  const std::vector<std::optional<size_t>> producers = FindProducers(graph);
  nameable.erase(graph.nodes[index].name);
  std::vector<std::string> sources;
  for (std::set<size_t> pending{index}; !pending.empty() && sources.size() < kMostSources;) {
    const size_t last = pending.extract(std::prev(pending.end())).value();
    const Node& node = graph.nodes[last];
    if (Applies(Rule(), node) && nameable.erase(node.name) > 0) sources.push_back(node.name);
    if (last != index && HasWeights(node.op)) continue;
    for (const ValueId id : ActivationInputs(node)) {
      if (const std::optional<size_t> producer = producers[id]) pending.insert(*producer);
    }
  }
  return sources;
}

}  // namespace

Result<std::optional<Fault>> FindFirstFault(Prepared& model, CalibrationData& data) {
  constexpr int64_t kMostCalls = 16;
  TARE_ASSIGN_OR_RETURN(Graph calibrated, model.Calibrated());
  TARE_ASSIGN_OR_RETURN(const auto trace,
                        search::Trace::Record(model, data, /*experiments=*/1, kMostCalls));
  TARE_ASSIGN_OR_RETURN(const auto layers,
                        LayerProbe(trace, std::move(calibrated)).MeasureAccumulated());
  const std::set<std::string> names = NamesForRules(model);
  std::optional<size_t> worst;
  for (const auto& [index, layer] : layers) {
    if (!names.contains(layer.name)) continue;
    if (!worst || layer.accumulated_db < layers.at(*worst).accumulated_db) worst = index;
    if (layer.accumulated_db < kPoorSqnrDb) break;
  }
  if (!worst) return std::optional<Fault>();
  return std::optional(Fault{layers.at(*worst), FindSources(trace.reference(), *worst, names)});
}

}  // namespace tare::explain
