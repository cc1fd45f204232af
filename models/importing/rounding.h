#ifndef TARE_MODELS_IMPORTING_ROUNDING_H_
#define TARE_MODELS_IMPORTING_ROUNDING_H_

#include <vector>

#include "models/importing/source_node.h"
#include "sdk/arith/affine.h"

namespace tare::importing {

// A float model that rounds where its source did. The layer is marked, so that quantizing the model
// puts this grid in its place.
Result<Tensor> EmitRounding(const SourceNode& node, const Tensor& x, const AffineParams& grid);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_ROUNDING_H_
