#ifndef TARE_CALIB_API_RECIPE_OPTIONS_H_
#define TARE_CALIB_API_RECIPE_OPTIONS_H_

#include "calib/cli/options.h"
#include "calib/scheme/recipe/recipe.h"
#include "sdk/base/errors.h"

namespace tare::cli {

// The recipe that the command line names, with its flags laid over it.
Result<Recipe> ResolveRecipe(const Options& options);

}  // namespace tare::cli

#endif  // TARE_CALIB_API_RECIPE_OPTIONS_H_
