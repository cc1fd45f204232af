#ifndef TARE_MODELS_QUANT_PLACEMENT_H_
#define TARE_MODELS_QUANT_PLACEMENT_H_

#include <vector>

#include "models/graph/graph.h"

namespace tare {

// Readies a float graph for grids, without changing what it computes:
//  - each use of a constant gets a value of its own, to be quantized on its own, but for weights
//    that are tied to an embedding's;
//  - where sharing a grid with other inputs would coarsen a tensor for another
//    reader, an identity table requantizes it.
Status PrepareForGrids(Graph& graph);

// Appends an identity table, whose output is a copy of `input` for `reader` alone.
Result<ValueId> AppendPrivateCopy(Graph& graph, const Node& reader, ValueId input);

// For each value, the one value that stands for all that must share its grid.
std::vector<ValueId> FindGridOwners(const Graph& graph);

// The inputs of a node that are not weights, biases or tables.
std::span<const ValueId> ActivationInputs(const Node& node);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_PLACEMENT_H_
