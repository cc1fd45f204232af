#include "calib/api/recipe_options.h"

#include "calib/scheme/recipe/choices.h"
#include "calib/scheme/recipe/recipe_file.h"

namespace tare::cli {

Result<Recipe> ResolveRecipe(const Options& options) {
  const RecipeFlags& flags = options.recipe;
  const Registry registry;
  TARE_ASSIGN_OR_RETURN(Recipe recipe, LoadRecipe(flags.name.value_or("default"), registry));
  Overlay(recipe.weights, {.bits = flags.weight_bits});
  QuantizerRecipe activations{.bits = flags.activation_bits, .observer = flags.observer};
  if (flags.percentile) activations.observer_settings["percentile"] = *flags.percentile;
  Overlay(recipe.activations, activations);
  recipe.seed = options.seed.value_or(recipe.seed);
  recipe.calibration.samples = options.samples.value_or(recipe.calibration.samples);
  recipe.training.epochs = flags.epochs.value_or(recipe.training.epochs);
  recipe.training.loss = flags.loss.value_or(recipe.training.loss);
  // A search saves its recipe for training, whose batches are another matter.
  if (options.batch_size > 0 && !options.searches_widths())
    recipe.training.batch_size = options.batch_size;
  TARE_RETURN_IF_ERROR(At("with these flags", CheckRecipe(recipe, registry)));
  return recipe;
}

}  // namespace tare::cli
