// Attention, from an empty cache. It takes some queries at a time, and its gradient computes their
// scores again, so that memory grows linearly with the number of tokens.
#include <ATen/Context.h>
#include <ATen/ops/_softmax_backward_data.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/zeros_like.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"

namespace tare::sim {
namespace {

// The operands as [samples, batch, heads of keys, heads in a group or 1, tokens, size].
class AttentionOperands {
 public:
  // Some queries, and the keys that any of them sees.
  struct Chunk {
    int64_t first = 0;
    int64_t count = 0;
    int64_t keys = 0;

    at::Tensor Queries(const at::Tensor& x) const { return x.narrow(-2, first, count); }
    at::Tensor Keys(const at::Tensor& x) const { return x.narrow(-2, 0, keys); }
  };

  AttentionOperands(const Attention& op, const Call& call)
      : is_causal_(op.capacity > 0), key_heads_(call.inputs[Attention::kKeys].size(3)) {
    queries = Grouped(call.inputs[Attention::kQueries]);
    keys = Grouped(call.inputs[Attention::kKeys]);
    values = Grouped(call.inputs[Attention::kValues]);
    const at::Tensor& mask = call.inputs[Attention::kMask];
    masks_ = mask.eq(0).to(at::kFloat).mul_(kMaskedScore).expand({-1, -1, keys.size(-2)});
    masks_ = masks_.unsqueeze(2).unsqueeze(2).unsqueeze(2);
    const at::Tensor bias = call.inputs[Attention::kBias].detach();
    bias_ = bias.unflatten(1, {bias.size(1) > 1 ? key_heads_ : 1, -1}).unsqueeze(1);
  }

  // From and to the operator's own layout.
  at::Tensor Grouped(const at::Tensor& x) const {
    return x.detach().transpose(2, 3).unflatten(2, {key_heads_, -1});
  }
  static at::Tensor Ungrouped(const at::Tensor& x) {
    return x.flatten(2, 3).transpose(2, 3).contiguous();
  }

  at::Tensor NewResult() const {
    std::vector<int64_t> sizes = queries.sizes().vec();
    sizes.back() = values.size(-1);
    return queries.new_empty(sizes);
  }

  std::vector<Chunk> Chunks() const {
    const int64_t most_scores = int64_t{1} << (queries.is_cpu() ? 20 : 25);
    constexpr int64_t kFewestQueries = 16;
    const int64_t tokens = queries.size(-2);
    const int64_t per_query = queries.numel() / queries.size(-1) / tokens * keys.size(-2);
    const int64_t step = std::max(most_scores / per_query, kFewestQueries);
    std::vector<Chunk> chunks;
    for (int64_t first = 0; first < tokens; first += step) {
      const int64_t end = std::min(first + step, tokens);
      chunks.push_back({first, end - first, is_causal_ ? end : keys.size(-2)});
    }
    return chunks;
  }

  // Adds the mask and the bias, in place, and hides the keys that come later.
  at::Tensor Masked(const Chunk& chunk, const at::Tensor& scores) const {
    const at::Tensor distances = Distances(chunk);
    const int64_t last = bias_.size(-1) - 1;
    scores.add_(masks_.narrow(-1, 0, chunk.keys));
    scores.add_(last == 0 ? bias_.unsqueeze(-1)
                          : bias_.index_select(-1, distances.clamp(0, last).flatten())
                                .unflatten(-1, distances.sizes()));
    return HidingLater(chunk, scores, -INFINITY);
  }

  at::Tensor HidingLater(const Chunk& chunk, const at::Tensor& x, float fill) const {
    return is_causal_ ? x.masked_fill_(Distances(chunk).lt(0), fill) : x;
  }

  // The float model's.
  at::Tensor Probabilities(const Chunk& chunk, float scale) const {
    return Masked(chunk, Multiply(chunk.Queries(queries), chunk.Keys(keys).mT()).mul_(scale))
        .softmax(-1);
  }

  // The heads of a group become rows of one product, which spares copies of `shared`.
  static at::Tensor Multiply(const at::Tensor& x, const at::Tensor& shared) {
    return x.flatten(3, 4).matmul(shared.squeeze(3)).unflatten(3, {x.size(3), -1});
  }

  at::Tensor queries;
  at::Tensor keys;
  at::Tensor values;

 private:
  // From each query back to each key.
  at::Tensor Distances(const Chunk& chunk) const {
    const at::TensorOptions integers = queries.options().dtype(at::kLong);
    const at::Tensor own = is_causal_ ? at::arange(chunk.first, chunk.keys, integers)
                                      : at::arange(chunk.keys - 1, chunk.keys, integers);
    return own.unsqueeze(1).sub(at::arange(chunk.keys, integers));
  }

  bool is_causal_;
  int64_t key_heads_;
  at::Tensor masks_;
  at::Tensor bias_;
};

// Each row has a scale. The quantized values are doubles, in which their products are exact.
struct QuantizedRows {
  QuantizedRows(const at::Tensor& x, int32_t limit) {
    const at::Tensor range = x.abs().amax(-1, /*keepdim=*/true).clamp_min_(kSmallestRange);
    const at::Tensor rate = at::full_like(range, limit).div_(range);
    codes = x.mul(rate).round_().masked_fill_(range.isfinite().logical_not_(), 0).to(at::kDouble);
    scales = DividedBy(range, limit);
  }

  at::Tensor codes;
  at::Tensor scales;
};

}  // namespace

at::Tensor WithAttentionGradients(const at::Tensor& fresh, const Attention& op, const Call& call) {
  const std::vector inputs(call.inputs.begin(), call.inputs.begin() + Attention::kMask);
  if (std::ranges::none_of(inputs, NeedsGradient)) return fresh;
  const auto backward = [in = AttentionOperands(op, call),
                         scale = op.scale](const at::Tensor& gradient) {
    const at::Tensor of_result = in.Grouped(gradient);
    const at::Tensor of_queries = at::zeros_like(in.queries);
    const at::Tensor of_keys = at::zeros_like(in.keys);
    const at::Tensor of_values = at::zeros_like(in.values);
    const auto over_queries = [](const at::Tensor& a, const at::Tensor& b) {
      return a.flatten(3, 4).mT().matmul(b.flatten(3, 4)).unsqueeze(3);
    };
    for (const AttentionOperands::Chunk& chunk : in.Chunks()) {
      const at::Tensor probabilities = in.Probabilities(chunk, scale);
      const at::Tensor given = chunk.Queries(of_result);
      const at::Tensor of_scores =
          at::_softmax_backward_data(AttentionOperands::Multiply(given, chunk.Keys(in.values).mT()),
                                     probabilities, -1, at::kFloat)
              .mul_(scale);
      chunk.Queries(of_queries).copy_(AttentionOperands::Multiply(of_scores, chunk.Keys(in.keys)));
      chunk.Keys(of_keys).add_(over_queries(of_scores, chunk.Queries(in.queries)));
      chunk.Keys(of_values).add_(over_queries(probabilities, given));
    }
    return std::vector{AttentionOperands::Ungrouped(of_queries),
                       AttentionOperands::Ungrouped(of_keys),
                       AttentionOperands::Ungrouped(of_values)};
  };
  return WithGradient(fresh, inputs, backward);
}

at::Tensor Float(const Attention& op, const Call& call) {
  const at::NoTF32Guard full_precision;
  const AttentionOperands in(op, call);
  const at::Tensor result = in.NewResult();
  for (const AttentionOperands::Chunk& chunk : in.Chunks()) {
    chunk.Queries(result).copy_(
        AttentionOperands::Multiply(in.Probabilities(chunk, op.scale), chunk.Keys(in.values)));
  }
  return WithAttentionGradients(AttentionOperands::Ungrouped(result), op, call);
}

at::Tensor InOrder(const Attention& op, const Call& call) {
  const AttentionOperands in(op, call);
  const QuantizedRows queries(in.queries, kKeyLimit);
  const QuantizedRows keys(in.keys, kKeyLimit);
  const QuantizedRows values(in.values, kValueLimit);
  // Adding 0 drops the sign of a zero, which an integer does not have.
  const auto sums = [](const at::Tensor& x, const at::Tensor& shared) {
    return AttentionOperands::Multiply(x, shared).to(at::kFloat).add_(0);
  };
  const at::Tensor result = in.NewResult();
  for (const AttentionOperands::Chunk& chunk : in.Chunks()) {
    const at::Tensor scores = sums(chunk.Queries(queries.codes), chunk.Keys(keys.codes).mT())
                                  .mul_(chunk.Keys(keys.scales).mT())
                                  .mul_(chunk.Queries(queries.scales).mul(op.scale));
    const at::Tensor shares =
        SoftmaxOfRows(in.Masked(chunk, scores)).mul_(chunk.Keys(values.scales).mT());
    const QuantizedRows weights(in.HidingLater(chunk, shares, 0), kAttentionWeightLimit);
    chunk.Queries(result).copy_(sums(weights.codes, chunk.Keys(values.codes)).mul_(weights.scales));
  }
  return AttentionOperands::Ungrouped(result);
}

at::Tensor Float(const TokenPositions& /*op*/, const Call& call) {
  return call.inputs[0].cumsum(-1).sub_(call.inputs[0]);
}

}  // namespace tare::sim
