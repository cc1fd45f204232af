#include "calib/api/saved_recipe.h"

#include <fmt/format.h>

#include <sstream>
#include <string_view>

#include "calib/scheme/recipe/recipe_file.h"
#include "sdk/format/checksum.h"

namespace tare {
namespace {

std::string HeadingFor(std::string_view keys) {
  return fmt::format("# The widths that `tare calibrate` chose ({:016x}).",
                     format::Xxh64(std::as_bytes(std::span(keys)), /*seed=*/0));
}

}  // namespace

std::string SavedRecipeText(const Recipe& recipe) {
  const std::string defaults = ToToml(Recipe()) + "op = \"*\"\n";
  std::istringstream lines(ToToml(recipe));
  std::string keys;
  for (std::string line; std::getline(lines, line);) {
    // The version is first, and so stays.
    if (defaults.find('\n' + line + '\n') == std::string::npos) keys += line + '\n';
  }
  return HeadingFor(keys) + '\n' + keys;
}

bool IsUneditedSavedRecipe(std::span<const std::byte> file) {
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  const size_t end = text.find('\n');
  return end != std::string_view::npos && text.substr(0, end) == HeadingFor(text.substr(end + 1));
}

}  // namespace tare
