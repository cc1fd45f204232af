#ifndef TARE_MODELS_QUANT_PARTS_H_
#define TARE_MODELS_QUANT_PARTS_H_

#include <vector>

#include "models/graph/graph.h"

namespace tare {

// The computed tensors that Concats put `value` together from, such as boxes and scores; or else
// `value` itself. Their ranges may be far apart, so each is judged on its own. A float graph and
// the graphs that are placed from it have the same parts, in the same order.
//
// After a selection, they are the real tensors that it selects from.
std::vector<ValueId> PartsOf(const Graph& graph, ValueId value);

// The graph's outputs, with the parts in place of each that comes after a selection.
std::vector<ValueId> ComparableOutputs(const Graph& graph);

// The node that computes the entries of `value`, before any that only reorder, copy or convert
// them. Null if none does.
const Node* SourceOf(const Graph& graph, ValueId value);

// The node that GivesWinner whose positions `value` holds, however they were sliced or resized.
// Null if none.
const Node* WinnerBehind(const Graph& graph, ValueId value);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_PARTS_H_
