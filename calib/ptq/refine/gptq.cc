#include "calib/ptq/refine/gptq.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_cholesky_ex.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "calib/ptq/call_cost.h"
#include "calib/ptq/refine/input_moments.h"
#include "calib/ptq/refine/layer_weights.h"
#include "calib/sim/feeds.h"

namespace tare::refine {
namespace {

// With covariance = L D L' and errors e, a row's cost is the sum over k of D[k] times the square of
// e[k] + sum(e[j] L[j][k], j > k). So the last column goes first, and each aims to cancel that sum.
// Returns L, whose diagonal is 1, for one matrix or for a batch.
at::Tensor Feedback(at::Tensor covariance) {
  // Of the mean variance. It keeps a few samples from promising more than new ones will hold.
  constexpr double kDamping = 0.01;
  const at::Tensor diagonal = covariance.diagonal(0, -2, -1);
  diagonal.add_(diagonal.mean(-1, /*keepdim=*/true), kDamping);
  const auto [factor, failed] = at::linalg_cholesky_ex(covariance);
  factor.div_(factor.diagonal(0, -2, -1).unsqueeze(-2).clone());
  // As for inputs that never vary.
  return factor.to(at::kFloat)
      .where(failed.eq(0).unsqueeze(-1).unsqueeze(-1), at::eye(covariance.size(-1)))
      .contiguous();
}

// Rounds a few columns. `aims` has what the earlier ones made of `weights`, and receives the
// errors.
void RoundColumns(const at::Tensor& weights, const at::Tensor& feedback,
                  std::span<const AffineParams> grids, const at::Tensor& aims) {
  const int64_t width = weights.size(1);
  const auto originals = sim::SpanOf<float>(weights);
  const auto shares = sim::SpanOf<float>(feedback);
  const auto all = sim::MutableSpanOf<float>(aims);
  at::parallel_for(0, weights.size(0), 1, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const std::span<float> aim = all.subspan(row * width, width);
      for (int64_t k = width - 1; k >= 0; --k) {
        const float error =
            Dequantize(Quantize(aim[k], grids[row]), grids[row]) - originals[row * width + k];
        for (int64_t i = 0; i < k; ++i) aim[i] -= error * shares[k * width + i];
        aim[k] = error;
      }
    }
  });
}

struct Layer {
  const Node* node;
  InputMoments moments;
};

Status Observe(std::span<Layer> layers, const Setting& setting) {
  sim::Executor executor(setting.reference, setting.device);
  executor.SetQuantizers(false);
  const auto show = [&](ValueId id, const at::Tensor& tensor) {
    for (auto& [node, moments] : layers) {
      if (node->inputs[0] == id) moments.Add(tensor);
    }
    return Status();
  };
  return setting.data.ForEach(setting.samples, "second-order rounding", [&](const Batch& batch) {
    std::vector<ValueId> fetches;
    for (const auto& [node, moments] : layers) {
      if (!moments.has_enough()) fetches.push_back(node->inputs[0]);
    }
    return At(setting.data.where(),
              executor.Run(ToFeeds(setting.reference, batch.inputs), fetches, show).status());
  });
}

Status RoundLayers(Graph& graph, std::vector<Layer> layers, const Setting& setting) {
  if (layers.empty()) return {};
  TARE_RETURN_IF_ERROR(Observe(layers, setting));
  const sim::Parameters reference(setting.reference);
  for (const auto& [node, moments] : layers) {
    if (moments.is_empty()) continue;
    const auto [weights, bias] = reference.Fold(*node);
    const at::Tensor rows = weights.flatten(1);
    const at::Tensor rounded = RoundInTurn(
        rows, graph.values[node->inputs[Weighted::kWeights]].channel_grids, moments.Covariance());
    // The bias takes up the error at the mean input, which the covariance leaves out.
    const at::Tensor shift = rounded.sub(rows).mv(moments.Mean().to(at::kFloat));
    SetFolded(graph, *node, {rounded.view(weights.sizes()), bias.sub(shift)});
  }
  return {};
}

}  // namespace

at::Tensor RoundInTurn(const at::Tensor& weights, std::span<const AffineParams> grids,
                       const at::Tensor& covariance) {
  constexpr int64_t kColumnsAtOnce = 128;
  const at::Tensor order = covariance.diagonal().argsort(/*stable=*/true, 0, /*descending=*/false);
  const at::Tensor feedback = Feedback(covariance.index_select(0, order).index_select(1, order));
  const at::Tensor sorted = weights.index_select(1, order);
  const at::Tensor errors = sorted.new_empty(sorted.sizes());
  for (int64_t end = sorted.size(1); end > 0; end -= kColumnsAtOnce) {
    const int64_t begin = std::max<int64_t>(end - kColumnsAtOnce, 0);
    const at::Tensor columns = sorted.slice(1, begin, end).contiguous();
    const at::Tensor shares = feedback.slice(1, begin, end);
    const at::Tensor aims = columns.addmm(errors.slice(1, end), shares.slice(0, end), 1, -1);
    RoundColumns(columns, shares.slice(0, begin, end).contiguous(), grids, aims);
    errors.slice(1, begin, end).copy_(aims);
  }
  return sim::OnGrids(weights.add(errors.index_select(1, order.argsort())), sim::PackGrids(grids),
                      {});
}

at::Tensor RoundGroupsInTurn(const at::Tensor& weights, std::span<const AffineParams> grids,
                             const at::Tensor& covariances) {
  if (weights.size(0) == 1) return RoundInTurn(weights[0], grids, covariances[0]).unsqueeze(0);
  const at::Tensor feedback = Feedback(covariances.clone());
  const at::Tensor originals = weights.contiguous();
  const at::Tensor errors = originals.clone();
  const int64_t outputs = weights.size(1);
  for (int64_t group = 0; group < weights.size(0); ++group)
    RoundColumns(originals[group], feedback[group], grids.subspan(group * outputs, outputs),
                 errors[group]);
  return sim::OnGrids(originals.add(errors).flatten(0, 1), sim::PackGrids(grids), {})
      .view(weights.sizes());
}

Result<Graph> RoundWithGptq(Graph graph, const Setting& setting) {
  const at::NoGradGuard no_gradients;
  const std::vector<bool> refinable = FindRefinable(graph);
  // As many layers as the cache holds share a pass over the data.
  std::vector<Layer> layers;
  int64_t bytes = 0;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const auto* conv = As<Conv>(node.op);
    const bool is_dense =
        conv != nullptr ? conv->groups == 1 : As<FullyConnected>(node.op) != nullptr;
    if (!refinable[i] || !is_dense) continue;
    const int64_t depth = DepthOf(graph, node);
    const int64_t needed = InputMoments::BytesFor(depth);
    if (needed > setting.cache_bytes()) continue;
    if (bytes + needed > setting.cache_bytes()) {
      TARE_RETURN_IF_ERROR(RoundLayers(graph, std::exchange(layers, {}), setting));
      bytes = 0;
    }
    layers.push_back({&node, InputMoments(node.op, depth, setting.recipe.seed)});
    bytes += needed;
  }
  TARE_RETURN_IF_ERROR(RoundLayers(graph, std::move(layers), setting));
  return graph;
}

}  // namespace tare::refine
