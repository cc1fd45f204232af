#include <string>

#include "calib/scheme/recipe/recipe_file.h"
#include "tests/fuzz/readers/readers.h"

namespace tare::fuzz {

Result<Verdict> ExerciseRecipe(const std::filesystem::path& file) {
  static const Registry registry;
  const Result<Recipe> recipe = LoadRecipe(file.string(), registry);
  if (!recipe.ok()) return Refused(recipe.status());
  TARE_RETURN_IF_ERROR(CheckRecipe(*recipe, registry));
  const std::string text = ToToml(*recipe);
  TARE_ASSIGN_OR_RETURN(const Recipe again, ParseRecipe(text, "the saved recipe", registry));
  if (ToToml(again) != text) return Internal("the recipe changes when it is saved:\n" + text);
  return Verdict::kRead;
}

}  // namespace tare::fuzz
