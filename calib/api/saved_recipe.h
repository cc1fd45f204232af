#ifndef TARE_CALIB_API_SAVED_RECIPE_H_
#define TARE_CALIB_API_SAVED_RECIPE_H_

#include <cstddef>
#include <span>
#include <string>

#include "calib/scheme/recipe/recipe.h"

// The recipe that a search leaves, for people to read and edit.
namespace tare {

// Only the keys that differ from the defaults, after a comment with their checksum.
std::string SavedRecipeText(const Recipe& recipe);

// Whether the file is such a text, as it was written.
bool IsUneditedSavedRecipe(std::span<const std::byte> file);

}  // namespace tare

#endif  // TARE_CALIB_API_SAVED_RECIPE_H_
