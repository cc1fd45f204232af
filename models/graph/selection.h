#ifndef TARE_MODELS_GRAPH_SELECTION_H_
#define TARE_MODELS_GRAPH_SELECTION_H_

#include <vector>

#include "models/graph/graph.h"

// Post-processing that selects among a network's results, such as non-maximum suppression.
namespace tare {

// Whether some size depends on the data.
bool HasCounts(const Graph& graph);

// For each value, whether it comes from or after an operator that Selects. Two models' values of
// that kind cannot be compared entry by entry.
std::vector<bool> FindSelected(const Graph& graph);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_SELECTION_H_
