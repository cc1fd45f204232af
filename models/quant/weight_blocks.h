#ifndef TARE_MODELS_QUANT_WEIGHT_BLOCKS_H_
#define TARE_MODELS_QUANT_WEIGHT_BLOCKS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "models/graph/graph.h"

// Low-bit weights whose rows are cut into blocks: see sdk/arith/weight_block.h.
namespace tare {

bool HasBlocks(const Graph& graph);

// The grids that weights are rounded on, one for each of equally long runs of them. Those are their
// blocks, or else their channels.
std::vector<AffineParams> RoundingGridsOf(const Value& weights);

struct ChosenBlocks {
  std::vector<AffineParams> row_grids;
  std::vector<uint8_t> blocks;
};

// Those with the least squared error, for rows of finite weights. `importance` has a factor of that
// error for each column.
ChosenBlocks ChooseBlocks(std::span<const float> weights, std::span<const float> importance,
                          int32_t block_size, int32_t bits);

// The same numbers as frozen weights in blocks, as int8 with a scale for each row.
Value WithoutBlocks(Value weights);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_WEIGHT_BLOCKS_H_
