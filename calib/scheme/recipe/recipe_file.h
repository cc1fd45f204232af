#ifndef TARE_CALIB_SCHEME_RECIPE_RECIPE_FILE_H_
#define TARE_CALIB_SCHEME_RECIPE_RECIPE_FILE_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "sdk/base/errors.h"

// Recipes as TOML.
namespace tare {

std::vector<std::string> PresetNames();

// A preset by its name, or else a file. The registry says which observers and
// quantizers there are.
Result<Recipe> LoadRecipe(const std::string& name_or_path, const Registry& registry);

// `source` is what errors call the text.
Result<Recipe> ParseRecipe(std::string_view toml, const std::string& source,
                           const Registry& registry);

// What ParseRecipe checks, for a recipe that flags or a program have changed: ranges,
// and that the registry has each observer and quantizer.
Status CheckRecipe(const Recipe& recipe, const Registry& registry);

// One "key = value" to a line, with dotted keys outside the rules. It parses to the
// same recipe, and equal recipes give equal text.
std::string ToToml(const Recipe& recipe);

// The lines that ToToml gives for one rule.
std::string ToToml(const Rule& rule);

// By the names that recipes and flags use.
std::string_view NameOf(TrainingRecipe::Loss loss);
std::vector<std::pair<std::string, TrainingRecipe::Loss>> LossNames();

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_RECIPE_FILE_H_
