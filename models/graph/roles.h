#ifndef TARE_MODELS_GRAPH_ROLES_H_
#define TARE_MODELS_GRAPH_ROLES_H_

#include <vector>

#include "models/graph/graph.h"

// Finds the values that must never be quantized. Each function gives an entry for each value.
namespace tare {

// The masks that are applied to scores, and the masked scores on their way to a softmax. They may
// hold minus infinity, or a number that stands for it.
std::vector<bool> FindMasks(const Graph& graph);

// Those; integers and booleans; and the floats that are computed from them alone, without weights.
std::vector<bool> FindUnquantizable(const Graph& graph);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_ROLES_H_
