#include "calib/ptq/scales.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <cmath>

#include "calib/sim/parameters.h"
#include "models/quant/solver.h"

namespace tare {
namespace {

Result<WeightSummaries> Summarize(const Graph& graph, const sim::Parameters& parameters) {
  const at::NoGradGuard no_gradients;
  WeightSummaries summaries;
  for (const Node& node : graph.nodes) {
    if (RuleOf(node.op) != QuantRule::kWeighted) continue;
    const auto [weights, bias] = parameters.Fold(node);
    const at::Tensor sums = weights.flatten(1).abs().sum(1);
    for (int64_t c = 0; c < weights.size(0); ++c) {
      const ChannelSummary channel{sim::SpanOf<float>(sums)[c], sim::SpanOf<float>(bias)[c]};
      if (!std::isfinite(channel.sum + channel.bias)) {
        return InvalidModel(
            fmt::format("node '{}': channel {} has weights that are not finite; check its batch "
                        "norm's variance",
                        node.name, c));
      }
      summaries[node.inputs[Weighted::kWeights]].push_back(channel);
    }
  }
  return summaries;
}

}  // namespace

Status SolveForMasters(Graph& graph) {
  TARE_ASSIGN_OR_RETURN(const WeightSummaries summaries, Summarize(graph, sim::Parameters(graph)));
  return SolveScales(graph, summaries);
}

Status FitToMasters(Graph& graph, const sim::Parameters& parameters) {
  TARE_ASSIGN_OR_RETURN(const WeightSummaries summaries, Summarize(graph, parameters));
  return FitScales(graph, summaries);
}

}  // namespace tare
