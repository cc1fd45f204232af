#ifndef TARE_CALIB_PTQ_REFINE_BLOCKS_H_
#define TARE_CALIB_PTQ_REFINE_BLOCKS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "models/graph/graph.h"

namespace tare::refine {

// Nodes that follow each other, and are fitted together.
struct Block {
  // Indices of nodes.
  std::vector<size_t> nodes;
  // What they read of earlier blocks or of the model's inputs.
  std::vector<ValueId> inputs;
  // What they compute for later blocks, or of the results.
  std::vector<ValueId> outputs;
  // What later blocks need of all that is there before this one.
  std::vector<ValueId> passing;
};

// Cuts the nodes that `results` need into blocks with at least that many products each, but for the
// last. A block ends where the fewest tensors are in use, such as after a residual sum. A final
// mean within reach ends it instead: no later block can make up for the error there.
std::vector<Block> FindBlocks(const Graph& graph, std::span<const ValueId> results,
                              int fewest_products);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_BLOCKS_H_
