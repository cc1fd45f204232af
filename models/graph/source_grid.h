#ifndef TARE_MODELS_GRAPH_SOURCE_GRID_H_
#define TARE_MODELS_GRAPH_SOURCE_GRID_H_

#include "sdk/arith/affine.h"
#include "sdk/ops/expression.h"

namespace tare {

// The real number that x becomes on the grid.
inline Expression RoundingTo(const AffineParams& grid) {
  const Bounds steps{static_cast<float>(grid.min - grid.zero_point),
                     static_cast<float>(grid.max - grid.zero_point)};
  return Clamp(Apply(Function::kRound, Expression() / grid.scale), steps) * grid.scale;
}

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_SOURCE_GRID_H_
