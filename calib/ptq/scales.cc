#include "calib/ptq/scales.h"

#include <fmt/format.h>

#include <cmath>

#include "calib/sim/parameters.h"
#include "models/quant/solver.h"
#include "sdk/arith/limits.h"

namespace tare {

Status ChooseScales(Graph& graph) {
  const sim::Parameters parameters(graph);
  WeightSummaries summaries;
  for (const Node& node : graph.nodes) {
    if (RuleOf(node.op) != QuantRule::kWeighted) continue;
    const auto [weights, bias] = parameters.Fold(node);
    const at::Tensor magnitudes = weights.flatten(1).abs();
    const at::Tensor largest = magnitudes.amax(1);
    const at::Tensor sums = magnitudes.sum(1);

    const ValueId id = node.inputs[Weighted::kWeights];
    std::vector<float>& scales = graph.values[id].channel_scales;
    scales.clear();
    for (int64_t c = 0; c < weights.size(0); ++c) {
      const ChannelSummary channel{sim::SpanOf<float>(sums)[c], sim::SpanOf<float>(bias)[c]};
      if (!std::isfinite(channel.sum + channel.bias)) {
        return InvalidModel(
            fmt::format("node '{}': channel {} has weights that are not finite; check its batch "
                        "norm's variance",
                        node.name, c));
      }
      summaries[id].push_back(channel);
      scales.push_back(sim::SpanOf<float>(largest)[c] / kMaxWeight);
    }
  }
  return SolveScales(graph, summaries);
}

}  // namespace tare
