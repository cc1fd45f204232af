#include "calib/ptq/refine/gptq.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include <algorithm>
#include <cmath>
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
// The damping is a share of the mean variance. It keeps a few samples from promising more than new
// ones will hold.
at::Tensor Feedback(at::Tensor covariance, double damping = 0.01) {
  const at::Tensor diagonal = covariance.diagonal(0, -2, -1);
  diagonal.add_(diagonal.mean(-1, /*keepdim=*/true), damping);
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

// Rounds rows whose inputs have one covariance. The columns of the largest inputs go first.
class ColumnTurns {
 public:
  explicit ColumnTurns(const at::Tensor& covariance)
      : order_(covariance.diagonal().argsort(/*stable=*/true, 0, /*descending=*/false)),
        feedback_(Feedback(covariance.index_select(0, order_).index_select(1, order_))) {}

  at::Tensor Round(const at::Tensor& weights, std::span<const AffineParams> grids) const {
    constexpr int64_t kColumnsAtOnce = 128;
    const at::Tensor sorted = weights.index_select(1, order_);
    const at::Tensor errors = sorted.new_empty(sorted.sizes());
    for (int64_t end = sorted.size(1); end > 0; end -= kColumnsAtOnce) {
      const int64_t begin = std::max<int64_t>(end - kColumnsAtOnce, 0);
      const at::Tensor columns = sorted.slice(1, begin, end).contiguous();
      const at::Tensor shares = feedback_.slice(1, begin, end);
      const at::Tensor aims = columns.addmm(errors.slice(1, end), shares.slice(0, end), 1, -1);
      RoundColumns(columns, shares.slice(0, begin, end).contiguous(), grids, aims);
      errors.slice(1, begin, end).copy_(aims);
    }
    return sim::OnGrids(weights.add(errors.index_select(1, order_.argsort())),
                        sim::PackGrids(grids), {});
  }

 private:
  at::Tensor order_;
  at::Tensor feedback_;
};

// `round` takes copies of the weights, and a grid for each of their rows.
at::Tensor TryScales(const at::Tensor& weights, std::span<AffineParams> grids,
                     const at::Tensor& covariances, const auto& round) {
  // On each side of the present scale. Deep rows cost more to round, and gain less by chance.
  const int64_t steps = std::clamp<int64_t>(2048 / weights.size(2), 1, 32);
  const double stride = (steps < 4 ? 0.1 : 0.3) / static_cast<double>(steps);
  const int64_t count = 2 * steps + 1;
  std::vector<AffineParams> tried;
  for (const AffineParams& grid : grids) {
    for (int64_t step = -steps; step <= steps; ++step) {
      tried.emplace_back(grid).scale *=
          static_cast<float>(std::exp(stride * static_cast<double>(step)));
    }
  }
  const at::Tensor copies = weights.repeat_interleave(count, 1);
  const at::Tensor rounded = round(copies, tried);
  const at::Tensor errors = rounded.sub(copies);
  const at::Tensor costs = errors.bmm(covariances).mul_(errors).sum(2);
  // Where the inputs never vary, the nearest weights are best.
  const at::Tensor best = costs.where(costs.gt(0), errors.square().sum(2))
                              .view({-1, count})
                              .argmin(1)
                              .add(at::arange(std::ssize(grids)).mul(count));
  std::ranges::transform(sim::SpanOf<int64_t>(best), grids.begin(),
                         [&](int64_t i) { return tried[i]; });
  return rounded.flatten(0, 1).index_select(0, best).view(weights.sizes());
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
  return ColumnTurns(covariance).Round(weights, grids);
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

at::Tensor RoundOnBestScales(const at::Tensor& weights, std::span<AffineParams> grids,
                             const at::Tensor& covariances, const at::Tensor& curvature) {
  const at::Tensor costs = covariances.to(at::kFloat);
  if (!curvature.defined()) {
    return TryScales(weights, grids, costs, [&](const at::Tensor& copies, const auto& tried) {
      return RoundGroupsInTurn(copies, tried, covariances);
    });
  }
  const ColumnTurns columns(covariances[0]);
  const auto round = [&](const at::Tensor& copies, const auto& tried) {
    return columns.Round(copies[0], tried).unsqueeze(0);
  };
  // The rows whose errors cost most go first, which is last in this order.
  const at::Tensor order = curvature.diagonal()
                               .mul(sim::ScalesOf(sim::PackGrids(grids)).square())
                               .argsort(/*stable=*/true, 0, /*descending=*/false);
  const auto rows = sim::SpanOf<int64_t>(order);
  const at::Tensor feedback =
      Feedback(curvature.index_select(0, order).index_select(1, order), /*damping=*/0);
  const at::Tensor sorted = weights[0].index_select(0, order);
  const at::Tensor rounded = sorted.clone();
  constexpr int64_t kMostTurns = 48;
  const int64_t at_once = (std::ssize(rows) - 1) / kMostTurns + 1;
  for (int64_t end = std::ssize(rows); end > 0; end -= at_once) {
    const int64_t begin = std::max<int64_t>(end - at_once, 0);
    const at::Tensor shares = feedback.slice(1, begin, end).t();
    const at::Tensor owed =
        shares.slice(1, end).mm(rounded.slice(0, end).sub(sorted.slice(0, end)));
    const at::Tensor aims =
        sorted.slice(0, begin, end)
            .sub(at::linalg_solve_triangular(shares.slice(1, begin, end), owed, /*upper=*/true));
    std::vector<AffineParams> own;
    for (int64_t i = begin; i < end; ++i) own.push_back(grids[rows[i]]);
    rounded.slice(0, begin, end).copy_(TryScales(aims.unsqueeze(0), own, costs, round)[0]);
    for (int64_t i = begin; i < end; ++i) grids[rows[i]] = own[i - begin];
  }
  return rounded.index_select(0, order.argsort()).unsqueeze(0);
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
