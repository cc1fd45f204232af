#ifndef TARE_CALIB_SCHEME_RECIPE_CHECK_H_
#define TARE_CALIB_SCHEME_RECIPE_CHECK_H_

#include <optional>
#include <string>

#include "calib/scheme/recipe/recipe.h"

namespace tare {

struct Mistake {
  // As a TOML path: "rule[0].weights.bits".
  std::string key;
  std::string message;
};

// The first number out of range, or choice that the registry does not have.
std::optional<Mistake> FindMistake(const Recipe& recipe, const Registry& registry);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_CHECK_H_
