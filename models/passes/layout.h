#ifndef TARE_MODELS_PASSES_LAYOUT_H_
#define TARE_MODELS_PASSES_LAYOUT_H_

#include "models/graph/graph.h"
#include "models/passes/permutation.h"

namespace tare::passes {

bool WorksInAnyLayout(const Op& op);

// Whether it needs NHWC.
bool TakesImages(const Op& op);

// Whether it shrinks whole axes to one entry.
bool Reduces(const Op& op);

// Adapts an operator that works in any layout to inputs that are transposed by `order`, and
// returns the order of its output.
Permutation Adapt(Op& op, const Permutation& order);

}  // namespace tare::passes

#endif  // TARE_MODELS_PASSES_LAYOUT_H_
