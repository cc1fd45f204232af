#include "calib/ptq/scales.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <cmath>

#include "calib/sim/parameters.h"
#include "models/quant/solver.h"

namespace tare {
namespace {

bool HasLimits(const Graph& graph, const Node& node) {
  return RuleOf(node.op) == QuantRule::kWeighted && graph.values[node.output].grid;
}

Result<WeightSummaries> Read(const Graph& graph, std::span<const at::Tensor> tensors) {
  WeightSummaries summaries;
  for (const Node& node : graph.nodes) {
    if (!HasLimits(graph, node)) continue;
    const auto sums = sim::SpanOf<float>(tensors[0]);
    const auto bias = sim::SpanOf<float>(tensors[1]);
    tensors = tensors.subspan(2);
    std::vector<ChannelSummary>& channels = summaries[node.inputs[Weighted::kWeights]];
    for (size_t c = 0; c < sums.size(); ++c) {
      channels.push_back({sums[c], bias[c]});
      if (std::isfinite(channels.back().sum + channels.back().bias)) continue;
      return InvalidModel(
          fmt::format("node '{}': channel {} has weights that are not finite; check its batch "
                      "norm's variance",
                      node.name, c));
    }
  }
  return summaries;
}

}  // namespace

std::vector<at::Tensor> SummarizeMasters(const Graph& graph, const sim::Parameters& parameters) {
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> tensors;
  for (const Node& node : graph.nodes) {
    if (!HasLimits(graph, node)) continue;
    const auto [weights, bias] = parameters.Fold(node);
    tensors.insert(tensors.end(), {weights.flatten(1).abs().sum(1), bias});
  }
  return tensors;
}

Status SolveForMasters(Graph& graph) {
  TARE_ASSIGN_OR_RETURN(const WeightSummaries summaries,
                        Read(graph, SummarizeMasters(graph, sim::Parameters(graph))));
  return SolveScales(graph, summaries);
}

Status FitToMasters(Graph& graph, std::span<const at::Tensor> summary) {
  TARE_ASSIGN_OR_RETURN(const WeightSummaries summaries, Read(graph, summary));
  return FitScales(graph, summaries);
}

}  // namespace tare
