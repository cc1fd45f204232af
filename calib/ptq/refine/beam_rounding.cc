#include "calib/ptq/refine/beam_rounding.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "sdk/arith/wide_vectors.h"

namespace tare::refine {
namespace {

// The partial roundings of one row.
class Beam {
 public:
  Beam(const float* factors, int64_t width, int64_t most)
      : factors_(factors),
        width_(width),
        most_(most),
        aims_(most * width),
        next_aims_(aims_.size()),
        choices_(aims_.size()),
        costs_(most),
        children_(2 * costs_.size()),
        keys_(children_.size()),
        order_(children_.size()) {}

  // `grids` has one for all weights, or one for each.
  void Round(const float* weights, std::span<const AffineParams> grids, float* aims) {
    for (int64_t i = 0; i < width_; ++i) aims_[i] = aims[i];
    costs_[0] = 0;
    int32_t count = 1;
    for (int64_t k = width_ - 1; k >= 0; --k) {
      Branch(count, k, weights[k], grids[grids.size() > 1 ? k : 0]);
      count = KeepCheapest(2 * count, k);
    }
    for (int32_t k = 0, best = 0; k < width_; ++k) {
      const Choice& choice = choices_[k * most_ + best];
      aims[k] = choice.error;
      best = choice.parent;
    }
  }

 private:
  struct Choice {
    float error;
    int32_t parent;
  };
  struct Child {
    float error;
    float cost;
  };

  // Each goes on with the two codes that are nearest to its aim.
  void Branch(int32_t count, int64_t k, float weight, AffineParams grid) {
    const float variance = factors_[k * width_ + k];
    for (int32_t i = 0; i < count; ++i) {
      const float aim = aims_[i * width_ + k];
      const int32_t below = std::min(Quantize(aim - grid.scale / 2, grid), grid.max - 1);
      for (int32_t up = 0; up < 2; ++up) {
        const float value = Dequantize(below + up, grid);
        const float miss = (value - aim) * (1 / grid.scale);
        children_[up * count + i] = {value - weight, costs_[i] + variance * miss * miss};
      }
    }
  }

  // Leaves them in the order of their costs, and returns their number.
  int32_t KeepCheapest(int32_t count, int64_t k) {
    // Floats that are not negative sort as their bits do. The lowest bits break ties.
    const uint32_t index_bits = std::bit_ceil(static_cast<uint32_t>(count)) - 1;
    uint32_t* const keys = keys_.data();
    int32_t* const order = order_.data();
    for (int32_t i = 0; i < count; ++i)
      keys[i] = (std::bit_cast<uint32_t>(children_[i].cost) & ~index_bits) | i;
    for (int32_t i = 0; i < count; ++i) {
      const uint32_t own = keys[i];
      int32_t rank = 0;
      for (int32_t j = 0; j < count; ++j) rank += keys[j] < own ? 1 : 0;
      order[rank] = i;
    }
    const int32_t kept = static_cast<int32_t>(std::min<int64_t>(count, most_));
    const float* const shares = factors_ + k * width_;
    for (int32_t rank = 0; rank < kept; ++rank) {
      const float error = children_[order[rank]].error;
      const int32_t parent = order[rank] < count / 2 ? order[rank] : order[rank] - count / 2;
      choices_[k * most_ + rank] = {error, parent};
      costs_[rank] = children_[order[rank]].cost - children_[order[0]].cost;
      const float* const from = &aims_[parent * width_];
      float* const to = &next_aims_[rank * width_];
#pragma omp simd
      for (int64_t i = 0; i < k; ++i) to[i] = from[i] - error * shares[i];
    }
    std::swap(aims_, next_aims_);
    return kept;
  }

  const float* factors_;
  int64_t width_;
  int64_t most_;
  // [most, width]
  std::vector<float> aims_;
  std::vector<float> next_aims_;
  // [width, most]
  std::vector<Choice> choices_;
  // Over that of the cheapest, so that small ones are not lost in a large sum.
  std::vector<float> costs_;
  std::vector<Child> children_;
  std::vector<uint32_t> keys_;
  std::vector<int32_t> order_;
};

}  // namespace

void RoundInBeam(const at::Tensor& weights, const at::Tensor& factors,
                 std::span<const AffineParams> grids, int32_t beam, const at::Tensor& aims) {
  const int64_t width = weights.size(1);
  const int64_t per_row = std::ssize(grids) / weights.size(0);
  const float* const originals = weights.const_data_ptr<float>();
  float* const all = aims.mutable_data_ptr<float>();
  at::parallel_for(0, weights.size(0), 1, [&](int64_t begin, int64_t end) {
    Beam own(factors.const_data_ptr<float>(), width, beam);
    WithWideVectors([&] {
      for (int64_t row = begin; row < end; ++row)
        own.Round(originals + row * width, grids.subspan(row * per_row, per_row),
                  all + row * width);
    });
  });
}

}  // namespace tare::refine
