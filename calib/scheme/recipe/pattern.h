#ifndef TARE_CALIB_SCHEME_RECIPE_PATTERN_H_
#define TARE_CALIB_SCHEME_RECIPE_PATTERN_H_

#include <string>
#include <string_view>

namespace tare {

// As in a shell, with *, ? and [..], except that a slash is not special. A name
// always matches itself, even one with brackets.
bool Matches(std::string_view pattern, std::string_view name);

// The pattern that selects that name.
std::string PatternFor(std::string_view name);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_PATTERN_H_
