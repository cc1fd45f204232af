#include "calib/ptq/refine/layer_fit.h"

#include <ATen/Context.h>
#include <ATen/ops/linalg_cholesky_ex.h>

#include <algorithm>
#include <array>

#include "calib/ptq/channel_moments.h"
#include "calib/ptq/refine/input_moments.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/tensors.h"
#include "models/quant/precision.h"

namespace tare::refine {
namespace {

// Sums over some of the vectors x that each group of a layer reads, less their mean. r is what the
// error of x does to the layer's result.
struct FoldSums {
  // [groups, depth, depth]: of x x'. [groups, depth, outputs]: of x r'.
  at::Tensor products;
  at::Tensor cross;
  // [groups, 1, depth]: of x. [groups, 1, outputs]: of r.
  at::Tensor inputs;
  at::Tensor errors;
  // A vector may count for less than one.
  double rows = 0;
};

// How much each of the vectors [groups, calls, vectors, depth] counts. Some models have a few that
// are hundreds of times the others, where they find nothing. A narrow grid cannot serve both.
at::Tensor Shares(const at::Tensor& vectors) {
  constexpr double kMostOverMedian = 10;
  const at::Tensor squares = vectors.square().sum(at::IntArrayRef{0, 3}, /*keepdim=*/true);
  const at::Tensor limit = squares.flatten().quantile(0.5).mul(kMostOverMedian);
  return limit.div(squares).clamp_max(1).where(limit.gt(0), 1);
}

// Of all vectors of the inputs, at the size of one call.
at::Tensor MeanCall(std::span<const InputPair> inputs, at::Tensor InputPair::* which) {
  at::Tensor sums;
  int64_t rows = 0;
  for (const InputPair& pair : inputs) {
    const at::Tensor own = ChannelSums(pair.*which).sum(0);
    sums = sums.defined() ? sums.add(own) : own;
    rows += pair.exact.numel() / pair.exact.size(-1);
  }
  return sums.cpu()
      .div(rows)
      .to(at::kFloat)
      .expand(inputs[0].exact.slice(0, 0, 1).sizes())
      .contiguous();
}

// Calls go to the two folds by turns. `weights` are [groups, outputs, depth].
std::array<FoldSums, 2> SumFolds(const Op& op, const at::Tensor& weights,
                                 std::span<const InputPair> inputs, const at::Tensor& exact_mean,
                                 const at::Tensor& rounded_mean, bool is_narrow,
                                 std::mt19937_64& random) {
  const at::NoTF32Guard full_precision;
  const int64_t groups = weights.size(0);
  const int64_t depth = weights.size(2);
  int64_t calls = 0;
  for (const InputPair& pair : inputs) calls += pair.exact.size(0);
  const int64_t rows_wanted = is_narrow ? std::clamp<int64_t>(256 * depth, 8192, 32768)
                                        : std::clamp<int64_t>(64 * depth, 2048, 16384);
  const int64_t wanted = rows_wanted / calls + 1;
  const at::Device device = inputs[0].exact.device();
  const at::Tensor columns = weights.to(device).transpose(1, 2);
  const int64_t channels = exact_mean.size(-1) / groups;
  const auto means = [&](const at::Tensor& call) {
    return call.flatten(0, -2)[0].view({groups, 1, 1, channels}).to(device);
  };

  std::array<FoldSums, 2> folds;
  for (FoldSums& fold : folds)
    fold = {columns.new_zeros({groups, depth, depth}), columns.new_zeros(columns.sizes()),
            columns.new_zeros({groups, 1, depth}), columns.new_zeros({groups, 1, weights.size(1)})};
  int64_t turn = 0;
  for (const InputPair& pair : inputs) {
    const int64_t count = pair.exact.size(0);
    std::vector<int64_t> chosen;
    const auto choose = [&](int64_t per_call) {
      if (chosen.empty())
        chosen = ChooseVectors(count, per_call, std::min(per_call, wanted), random);
      return chosen;
    };
    // [groups, calls, vectors, depth]
    const auto vectors = [&](const at::Tensor& input, const at::Tensor& mean) {
      const at::Tensor rows = InputVectors(op, input, choose);
      return rows.view({rows.size(0), -1, groups, channels})
          .permute({2, 0, 1, 3})
          .sub(means(mean))
          .reshape({groups, count, -1, depth});
    };
    const at::Tensor rounded = vectors(pair.rounded, rounded_mean);
    const at::Tensor errors = vectors(pair.exact, exact_mean).sub_(rounded);
    const at::Tensor shares =
        is_narrow ? Shares(rounded) : rounded.new_ones({1, count, rounded.size(2), 1});
    for (int64_t first = 0; first < std::min<int64_t>(count, 2); ++first) {
      FoldSums& fold = folds[(turn + first) % 2];
      const auto own = [&](const at::Tensor& all) {
        return all.slice(1, first, count, 2).flatten(1, 2);
      };
      const at::Tensor x = own(rounded);
      const at::Tensor r = own(errors).bmm(columns);
      const at::Tensor weighted = is_narrow ? x.mul(own(shares)) : x;
      fold.products.baddbmm_(weighted.transpose(1, 2), x);
      fold.cross.baddbmm_(weighted.transpose(1, 2), r);
      fold.inputs.add_(weighted.sum(1, /*keepdim=*/true));
      fold.errors.add_(r.mul(own(shares)).sum(1, /*keepdim=*/true));
      fold.rows += own(shares).sum().item<double>();
    }
    turn += count;
  }
  for (FoldSums& fold : folds) {
    for (at::Tensor* sums : {&fold.products, &fold.cross, &fold.inputs, &fold.errors})
      *sums = sums->cpu();
  }
  return folds;
}

// The means of x and r, in the shapes of their sums.
struct Means {
  at::Tensor inputs;
  at::Tensor errors;
};

// Vectors that count unequally have a mean of their own. This takes it out of the sums.
Means TakeMeans(std::array<FoldSums, 2>& folds) {
  const double rows = folds[0].rows + folds[1].rows;
  Means means{folds[0].inputs.add(folds[1].inputs).div(rows),
              folds[0].errors.add(folds[1].errors).div(rows)};
  for (FoldSums& fold : folds) {
    const at::Tensor rest = fold.inputs.sub(means.inputs, fold.rows).mT();
    fold.products.baddbmm_(means.inputs.mT(), fold.inputs, 1, -1)
        .baddbmm_(rest, means.inputs, 1, -1);
    fold.cross.baddbmm_(means.inputs.mT(), fold.errors, 1, -1).baddbmm_(rest, means.errors, 1, -1);
  }
  return means;
}

// What weights [groups, outputs, depth] make of a MeanCall where no padding reaches.
at::Tensor AtMean(const at::Tensor& weights, const at::Tensor& call) {
  const at::Tensor channels = call.flatten(0, -2)[0].view({weights.size(0), 1, -1});
  return channels.repeat({1, 1, weights.size(2) / channels.size(2)}).bmm(weights.mT());
}

// Adds to the diagonal that share of each entry and of their mean.
at::Tensor Damped(const at::Tensor& products, double own_share, double mean_share) {
  const at::Tensor damped = products.to(at::kDouble, /*non_blocking=*/false, /*copy=*/true);
  const at::Tensor diagonal = damped.diagonal(0, 1, 2);
  const at::Tensor mean = diagonal.mean(1, /*keepdim=*/true);
  diagonal.mul_(1 + own_share).add_(mean, mean_share);
  return damped;
}

// For each output, the share by which clipping and rounding have shrunk it. It is taken out of the
// sums. Left to the bias, a shrunken result that is mostly below a ReLU would shrink even more.
at::Tensor TakeGains(const at::Tensor& weights, std::array<FoldSums, 2>& folds) {
  constexpr double kMostGain = 0.2;
  const at::Tensor columns = weights.transpose(1, 2);
  const std::array spreads{folds[0].products.bmm(columns), folds[1].products.bmm(columns)};
  const auto along_weights = [&](const at::Tensor& sums) {
    return columns.mul(sums).sum(1, /*keepdim=*/true);
  };
  const at::Tensor gains = along_weights(folds[0].cross.add(folds[1].cross))
                               .div(along_weights(spreads[0].add(spreads[1])))
                               .nan_to_num(0, 0, 0)
                               .clamp(-kMostGain, kMostGain);
  for (size_t i = 0; i < folds.size(); ++i) folds[i].cross.sub_(spreads[i].mul(gains));
  return gains.transpose(1, 2);
}

// What to add to the weights, by ridge regression. Each fold tells how much of the other's result
// holds for new samples.
at::Tensor Correction(const std::array<FoldSums, 2>& folds) {
  const auto depth = static_cast<double>(folds[0].products.size(1));
  std::array<at::Tensor, 2> changes;
  for (size_t i = 0; i < folds.size(); ++i) {
    const auto [factor, failed] =
        at::linalg_cholesky_ex(Damped(folds[i].products, 0.3 * depth / folds[i].rows, 1e-3));
    changes[i] = folds[i]
                     .cross.cholesky_solve(factor.to(at::kFloat))
                     .where(failed.eq(0).view({-1, 1, 1}), 0);
  }
  // For each output.
  const at::Tensor gained =
      changes[0].mul(folds[1].cross).add(changes[1].mul(folds[0].cross)).sum(1, /*keepdim=*/true);
  const at::Tensor moved = changes[0]
                               .mul(folds[1].products.bmm(changes[0]))
                               .add(changes[1].mul(folds[0].products.bmm(changes[1])))
                               .sum(1, /*keepdim=*/true);
  return changes[0]
      .add(changes[1])
      .mul(gained.div(moved).nan_to_num(0).clamp(0, 1).div(2))
      .nan_to_num(0, 0, 0)
      .transpose(1, 2);
}

void Widen(const at::Tensor& before, const at::Tensor& after, std::span<AffineParams> grids) {
  const auto largest = [&](const at::Tensor& weights) {
    return weights.reshape({std::ssize(grids), -1}).abs().amax(1);
  };
  const std::vector<float> growth =
      sim::ToVector<float>(largest(after).div(largest(before)).nan_to_num(1, 1).clamp_min(1));
  for (size_t i = 0; i < grids.size(); ++i) grids[i].scale *= growth[i];
}

}  // namespace

sim::Folded FitLayer(const Op& op, const sim::Folded& layer, std::span<AffineParams> grids,
                     GridFreedom freedom, std::span<const InputPair> inputs,
                     const at::Tensor& curvature, std::mt19937_64& random) {
  // The sums of a deeper layer take too long.
  constexpr int64_t kMostDepth = 4608;
  const at::Tensor exact_mean = MeanCall(inputs, &InputPair::exact);
  const auto with_bias = [&](const at::Tensor& weights, const at::Tensor& rounded_mean) {
    const at::Tensor shift = sim::WeightedSums(op, exact_mean, layer.weights)
                                 .sub(sim::WeightedSums(op, rounded_mean, weights));
    return sim::Folded{weights, layer.bias.add(shift.flatten(0, -2).mean(0))};
  };
  const int64_t depth = layer.weights.numel() / layer.weights.size(0);
  if (!IsProduct(op) || depth > kMostDepth)
    return with_bias(sim::OnGrids(layer.weights, sim::PackGrids(grids), {}), exact_mean);

  const bool is_narrow = BitsOf(grids[0]) < kDeviceBits;
  const at::Tensor given = layer.weights.view({sim::GroupsOf(op, layer.weights), -1, depth});
  const at::Tensor rounded_mean = MeanCall(inputs, &InputPair::rounded);
  std::array<FoldSums, 2> folds =
      SumFolds(op, given, inputs, exact_mean, rounded_mean, is_narrow, random);
  const Means means = is_narrow ? TakeMeans(folds) : Means();
  at::Tensor weights = given.addcmul(given, TakeGains(given, folds));
  if (std::min(folds[0].rows, folds[1].rows) >= static_cast<double>(depth))
    weights = weights.add(Correction(folds));
  const bool may_widen = freedom != GridFreedom::kNone;
  if (may_widen) Widen(layer.weights, weights, grids);
  // Few vectors make the inputs look more alike than they are.
  const double sparsity = static_cast<double>(depth) / (folds[0].rows + folds[1].rows);
  const at::Tensor covariances =
      Damped(folds[0].products.add(folds[1].products), 0.1 * sparsity, sparsity);
  weights = may_widen && is_narrow
                ? RoundOnBestGrids(weights, grids, freedom, covariances, curvature)
                : RoundGroupsInTurn(weights, grids, covariances);
  if (!is_narrow) return with_bias(weights.reshape(layer.weights.sizes()), rounded_mean);
  const at::Tensor shift = AtMean(given, exact_mean)
                               .sub(AtMean(weights, rounded_mean))
                               .add(means.errors)
                               .add(means.inputs.bmm(given.sub(weights).mT()));
  return {weights.reshape(layer.weights.sizes()), layer.bias.add(shift.flatten())};
}

}  // namespace tare::refine
