#include "models/quant/weight_blocks.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "models/quant/precision.h"
#include "sdk/arith/weight_block.h"
#include "sdk/arith/wide_vectors.h"

namespace tare {
namespace {

// The range of a block's weights and of 0.
struct Extent {
  explicit Extent(std::span<const float> weights) {
    for (const float weight : weights) {
      low = std::min(low, weight);
      high = std::max(high, weight);
    }
  }

  float StepOn(const AffineParams& grid) const {
    return (high - low) / static_cast<float>(grid.max - grid.min);
  }

  // The real number that would center the range on a grid with that step.
  float ZeroPointOn(const AffineParams& grid, float step) const {
    return (static_cast<float>(grid.min + grid.max) - (low + high) / step) / 2;
  }

  float low = 0;
  float high = 0;
};

// The least that leaves each block a multiplier with which it spans its weights.
float RowScale(std::span<const Extent> extents, int32_t bits) {
  const AffineParams grid = FullGrid(bits);
  float scale = 0;
  for (const Extent& extent : extents) {
    const float step = extent.StepOn(grid);
    if (step == 0) continue;
    const int32_t zero_point = RoundToGrid(extent.ZeroPointOn(grid, step), grid);
    scale =
        std::max(scale, step / static_cast<float>(WeightBlock::MostMultiplier(zero_point, bits)));
  }
  // Products of two scales stay normal floats.
  return std::max(scale, 0x1p-40f);
}

// In steps of the row's scale, whose square could leave the range of floats.
float RoundingError(std::span<const float> weights, const float* importance,
                    const AffineParams& grid, float row_scale) {
  const float rate = 1 / row_scale;
  float error = 0;
#pragma omp simd reduction(+ : error)
  for (size_t i = 0; i < weights.size(); ++i) {
    const float miss = (Dequantize(Quantize(weights[i], grid), grid) - weights[i]) * rate;
    error += importance[i] * miss * miss;
  }
  return error;
}

WeightBlock BestBlock(std::span<const float> weights, const float* importance, const Extent& extent,
                      float row_scale, int32_t bits) {
  constexpr int32_t kMostMultipliers = 8;
  AffineParams grid = FullGrid(bits);
  const float spanning = extent.StepOn(grid) / row_scale;
  // The fewer the bits, the more it pays to clip.
  const int32_t first =
      std::max(static_cast<int32_t>(spanning * (1 - 1 / static_cast<float>(bits))), 1);
  const int32_t last = static_cast<int32_t>(spanning * 1.1f) + 1;
  WeightBlock best;
  float least = std::numeric_limits<float>::infinity();
  for (int32_t tried = first; tried <= last; tried += (last - first) / kMostMultipliers + 1) {
    const float centering = extent.ZeroPointOn(grid, row_scale * static_cast<float>(tried));
    const int32_t below = RoundToGrid(centering - 0.5f, {.min = grid.min, .max = grid.max - 1});
    for (const int32_t zero_point : {below, below + 1}) {
      const WeightBlock block{std::min(tried, WeightBlock::MostMultiplier(zero_point, bits)),
                              zero_point};
      grid.scale = row_scale * static_cast<float>(block.multiplier);
      grid.zero_point = zero_point;
      if (const float error = RoundingError(weights, importance, grid, row_scale); error < least) {
        least = error;
        best = block;
      }
    }
    grid.zero_point = 0;
  }
  return best;
}

}  // namespace

bool HasBlocks(const Graph& graph) { return std::ranges::any_of(graph.values, &Value::block_size); }

std::vector<AffineParams> RoundingGridsOf(const Value& weights) {
  if (!weights.blocks) return weights.channel_grids;
  const int32_t bits = BitsOf(weights.channel_grids[0]);
  const size_t per_row = weights.blocks->size() / weights.channel_grids.size();
  std::vector<AffineParams> grids;
  grids.reserve(weights.blocks->size());
  for (const AffineParams& row : weights.channel_grids) {
    for (const uint8_t byte : std::span(*weights.blocks).subspan(grids.size(), per_row)) {
      const WeightBlock block = WeightBlock::Unpack(byte, bits);
      grids.push_back(
          {row.scale * static_cast<float>(block.multiplier), block.zero_point, row.min, row.max});
    }
  }
  return grids;
}

ChosenBlocks ChooseBlocks(std::span<const float> weights, std::span<const float> importance,
                          int32_t block_size, int32_t bits) {
  const size_t depth = importance.size();
  ChosenBlocks chosen;
  std::vector<Extent> extents;
  for (; !weights.empty(); weights = weights.subspan(depth)) {
    WithWideVectors([&] {
      extents.clear();
      for (size_t first = 0; first < depth; first += block_size)
        extents.emplace_back(weights.subspan(first, block_size));
      AffineParams& row = chosen.row_grids.emplace_back(FullGrid(bits));
      row.scale = RowScale(extents, bits);
      for (size_t first = 0; first < depth; first += block_size) {
        chosen.blocks.push_back(BestBlock(weights.subspan(first, block_size), &importance[first],
                                          extents[first / block_size], row.scale, bits)
                                    .Pack(bits));
      }
    });
  }
  return chosen;
}

Value WithoutBlocks(Value weights) {
  const int32_t bits = BitsOf(weights.channel_grids[0]);
  std::vector<int8_t> centered = std::get<std::vector<int8_t>>(*weights.constant);
  auto code = centered.begin();
  for (const uint8_t byte : *weights.blocks) {
    const WeightBlock block = WeightBlock::Unpack(byte, bits);
    for (const auto end = code + weights.block_size; code < end; ++code)
      *code = static_cast<int8_t>(block.Centered(*code));
  }
  weights.constant = std::make_shared<const Elements>(std::move(centered));
  for (AffineParams& grid : weights.channel_grids) grid = {grid.scale, 0, -kMaxWeight, kMaxWeight};
  weights.block_size = 0;
  weights.blocks.reset();
  return weights;
}

}  // namespace tare
