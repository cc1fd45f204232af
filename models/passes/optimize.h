#ifndef TARE_MODELS_PASSES_OPTIMIZE_H_
#define TARE_MODELS_PASSES_OPTIMIZE_H_

#include "models/graph/graph.h"
#include "sdk/base/errors.h"

namespace tare {

// Rewrites a float graph into fewer nodes with the same results and ports.
// Nothing is fused across a tensor that has another reader or is an output. A
// fused node keeps the first node's name, and its output the last tensor's.
Status Optimize(Graph& graph);

// For a float graph whose source was quantized. Where a table rounds as the source did, the value
// gets that grid as its source grid, and only the clamp stays. Weights get their scales.
void TakeSourceGrids(Graph& graph);

}  // namespace tare

#endif  // TARE_MODELS_PASSES_OPTIMIZE_H_
