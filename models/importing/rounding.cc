#include "models/importing/rounding.h"

#include <fmt/format.h>

#include <cmath>

#include "models/graph/source_grid.h"

namespace tare::importing {

Result<Tensor> EmitRounding(const SourceNode& node, const Tensor& x, const AffineParams& grid) {
  if (!std::isnormal(grid.scale) || grid.scale < 0 || grid.zero_point < grid.min ||
      grid.zero_point > grid.max) {
    return InvalidModel(fmt::format("it quantizes with the scale {} and the zero point {}",
                                    grid.scale, grid.zero_point));
  }
  TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(LookupTable{RoundingTo(grid)}, {x}));
  if (!y.literal) node.target->graph.nodes.back().source_grid = grid;
  return y;
}

}  // namespace tare::importing
