#ifndef TARE_MODELS_PASSES_OPTIMIZE_H_
#define TARE_MODELS_PASSES_OPTIMIZE_H_

#include "models/graph/graph.h"
#include "sdk/base/errors.h"

namespace tare {

// Rewrites a float graph into fewer nodes with the same results and ports.
// Nothing is fused across a tensor that has another reader or is an output. A
// fused node keeps the first node's name, and its output the last tensor's.
Status Optimize(Graph& graph);

}  // namespace tare

#endif  // TARE_MODELS_PASSES_OPTIMIZE_H_
