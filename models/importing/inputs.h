#ifndef TARE_MODELS_IMPORTING_INPUTS_H_
#define TARE_MODELS_IMPORTING_INPUTS_H_

#include <span>

#include "models/importing/source_graph.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// Adds the inputs to the target, with every unknown size named, or fixed by `pinned`.
Status AddInputs(std::span<const SourceGraph::Input> inputs, const DimSizes& pinned,
                 Target& target);

// Sets Port::index_limit, once the graph is whole.
void CountIndexedRows(Graph& graph);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_INPUTS_H_
