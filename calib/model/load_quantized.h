#ifndef TARE_CALIB_MODEL_LOAD_QUANTIZED_H_
#define TARE_CALIB_MODEL_LOAD_QUANTIZED_H_

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare {

// A calibrated graph that freezes to `frozen` again, for training to go on from. Each master
// weight is as close to that of `float_graph` as its code allows: weights at the middle of
// their codes would all have to travel half a step before one changed.
Result<Graph> LoadQuantized(Graph frozen, const Graph& float_graph);

// The widths and grids of a thawed graph stay, so the recipe must not ask for others.
Status CheckFitsRecipe(const Graph& loaded, const Graph& float_graph, const Recipe& recipe);

}  // namespace tare

#endif  // TARE_CALIB_MODEL_LOAD_QUANTIZED_H_
