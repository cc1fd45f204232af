#include "calib/sim/ops/exact_sums.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/cpu_sums.h"
#include "calib/sim/ops/sum_gradients.h"
#include "calib/sim/ops/sums.h"
#include "sdk/arith/limits.h"

namespace tare::sim {

ExactSums::ExactSums(Op op, std::span<const AffineParams> channel_grids)
    : op_(std::move(op)),
      // Observers may move zero points.
      weight_reach_(std::min(channel_grids[0].max - channel_grids[0].min, kMaxWeight)) {}

std::function<OffsetSums(const at::Tensor&)> ExactSums::With(const at::Tensor& weights,
                                                             const AffineParams& input) const {
  // Each form of the weights is made when it is first needed.
  return [op = op_, reach = weight_reach_, weights, input, in_bytes = std::optional<ByteSums>(),
          parts = std::vector<at::Tensor>()](const at::Tensor& codes) mutable {
    if (ByteSums::Suits(op, weights, reach, input, codes.sizes())) {
      if (!in_bytes) in_bytes.emplace(std::get<Conv>(op), weights, input, codes.sizes());
      if (const auto sums = (*in_bytes)(codes)) return *sums;
    }
    if (parts.empty()) parts = SplitExactly(weights, input);
    return OffsetSums{SumParts(op, Center(codes, input), parts)};
  };
}

// Mostly, one convolution serves both.
ExactSums::Both ExactSums::ForTraining(Signal& x, const at::Tensor& weights) const {
  const AffineParams& input = x.grid();
  const bool one_product = As<ChannelAffine>(op_) != nullptr;
  if (ByteSums::Suits(op_, weights, weight_reach_, input, x.sizes())) {
    const ByteSums in_bytes(std::get<Conv>(op_), weights.detach(), input, x.sizes());
    if (const auto exact = in_bytes(x.codes())) {
      return {*exact, AsWeightedSums(std::get<Conv>(op_), exact->values.detach(), x, weights)};
    }
  }
  const at::Tensor sums = WeightedSums(op_, x.centered(), weights);
  if (one_product || SumsFitFloat(weights.detach(), input)) return {{sums.detach()}, sums};
  return {{SumParts(op_, x.centered().detach(), SplitExactly(weights.detach(), input))}, sums};
}

}  // namespace tare::sim
