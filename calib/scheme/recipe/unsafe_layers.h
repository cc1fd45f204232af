#ifndef TARE_CALIB_SCHEME_RECIPE_UNSAFE_LAYERS_H_
#define TARE_CALIB_SCHEME_RECIPE_UNSAFE_LAYERS_H_

#include <string>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare {

// For a model that is quantized without data: keeps in float the layers whose error only data could
// show. The recipe's own rules win. Returns the names of those layers.
std::vector<std::string> KeepUnsafeLayersInFloat(const Graph& float_graph, Recipe& recipe);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_UNSAFE_LAYERS_H_
