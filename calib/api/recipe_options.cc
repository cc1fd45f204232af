#include "calib/api/recipe_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "calib/api/commands.h"
#include "calib/scheme/recipe/choices.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "models/quant/precision.h"
#include "sdk/runtime/tare.h"

namespace tare {
namespace {

Result<Recipe> NamedRecipe(const RecipeOptions& options) {
  if (options.text.empty()) {
    return LoadRecipe(options.name.empty() ? "default" : options.name, options.registry);
  }
  if (options.name.empty()) return ParseRecipe(options.text, "recipe_text", options.registry);
  return InvalidArgument(
      "the recipe has both a name and a text; keep one: the text can name a preset with `extends`");
}

Result<TrainingRecipe::Loss> LossCalled(const std::string& name) {
  const auto losses = LossNames();
  for (const auto& [known, loss] : losses) {
    if (known == name) return loss;
  }
  return InvalidArgument(fmt::format("'{}' is not a loss; use one of {}", name,
                                     fmt::join(std::views::keys(losses), ", ")));
}

}  // namespace

Result<Recipe> ResolveRecipe(const RecipeOptions& options, int64_t batch_size) {
  TARE_ASSIGN_OR_RETURN(Recipe recipe, NamedRecipe(options));
  Overlay(recipe.weights, {.bits = options.weight_bits});
  QuantizerRecipe activations{.bits = options.activation_bits, .observer = options.observer};
  if (options.percentile) activations.observer_settings["percentile"] = *options.percentile;
  Overlay(recipe.activations, activations);
  recipe.seed = options.seed.value_or(recipe.seed);
  recipe.calibration.samples = options.samples.value_or(recipe.calibration.samples);
  if (options.epochs) {
    recipe.training.epochs = options.epochs;
    recipe.training.steps.reset();
  }
  if (options.loss) {
    TARE_ASSIGN_OR_RETURN(recipe.training.loss, LossCalled(*options.loss));
  }
  if (options.floor) recipe.quality.floor = options.floor;
  for (const auto& [pattern, kind] : options.output_kinds) {
    OutputKinds& kinds = recipe.quality.kinds;
    for (auto& patterns : kinds) {
      if (patterns) std::erase(*patterns, pattern);
    }
    auto& own = kinds.at(static_cast<size_t>(kind));
    (own ? *own : own.emplace()).push_back(pattern);
  }
  if (batch_size > 0) recipe.training.batch_size = batch_size;
  TARE_RETURN_IF_ERROR(At("with these flags", CheckRecipe(recipe, options.registry)));
  return recipe;
}

Capabilities GetCapabilities() {
  std::vector<std::string> losses;
  for (const auto& [name, loss] : LossNames()) losses.push_back(name);
  return {tare_version(), PresetNames(), std::move(losses),
          kFewestBits,    kMostBits,     Recipe().calibration.samples};
}

}  // namespace tare
