#ifndef TARE_CALIB_SCHEME_RECIPE_SMOOTHING_LAYERS_H_
#define TARE_CALIB_SCHEME_RECIPE_SMOOTHING_LAYERS_H_

#include <set>

#include "models/graph/graph.h"

// The layers whose numbers calib/ptq/smoothing.h chooses.
namespace tare {

// Puts a channel affine that changes nothing yet before the matrix products with these outputs. If
// one shares its weights with an embedding, that gets one after it.
Status AddSmoothingLayers(Graph& graph, const std::set<ValueId>& outputs);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_SMOOTHING_LAYERS_H_
