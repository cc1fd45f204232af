#ifndef TARE_CALIB_SCHEME_RECIPE_FLOAT_LAYERS_H_
#define TARE_CALIB_SCHEME_RECIPE_FLOAT_LAYERS_H_

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare {

// Gives an 8-bit grid to each input and node output that does not stay in float, and
// puts conversions between the two kinds. Inputs, outputs and layers that only move
// values stay in float where a grid would be left again at once.
Status SeparateFloatLayers(Graph& graph, const Recipe& recipe);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_FLOAT_LAYERS_H_
