#ifndef TARE_MODELS_EXPORTING_PIN_H_
#define TARE_MODELS_EXPORTING_PIN_H_

#include "models/graph/graph.h"

namespace tare::exporting {

// Fixes named dimensions of the inputs, and all sizes that follow from them.
Result<Graph> Pinned(Graph graph, const DimSizes& sizes);

}  // namespace tare::exporting

#endif  // TARE_MODELS_EXPORTING_PIN_H_
