#include "calib/cli/saved_recipe.h"

#include <fmt/format.h>

#include <fstream>
#include <iterator>
#include <span>
#include <sstream>

#include "calib/recipe/recipe_file.h"
#include "sdk/format/checksum.h"

namespace tare::cli {
namespace {

std::string HeadingFor(const std::string& keys) {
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

bool IsUneditedSavedRecipe(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string heading;
  std::getline(file, heading);
  return heading == HeadingFor({std::istreambuf_iterator(file), {}});
}

}  // namespace tare::cli
