#ifndef TARE_CALIB_SCHEME_RECIPE_PRESETS_H_
#define TARE_CALIB_SCHEME_RECIPE_PRESETS_H_

#include <optional>
#include <string_view>

namespace tare {

// The TOML text of a built-in recipe. None has rules, so flags reach all that it sets.
std::optional<std::string_view> FindPreset(std::string_view name);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_PRESETS_H_
