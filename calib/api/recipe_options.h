#ifndef TARE_CALIB_API_RECIPE_OPTIONS_H_
#define TARE_CALIB_API_RECIPE_OPTIONS_H_

#include <cstdint>

#include "calib/api/options.h"
#include "calib/scheme/recipe/recipe.h"
#include "sdk/base/errors.h"

namespace tare {

// The recipe that the options name, with the rest laid over it. `batch_size` is training's, or 0.
Result<Recipe> ResolveRecipe(const RecipeOptions& options, int64_t batch_size = 0);

}  // namespace tare

#endif  // TARE_CALIB_API_RECIPE_OPTIONS_H_
