#include "calib/scheme/recipe/pattern.h"

#include <fnmatch.h>

#include <algorithm>
#include <string>

namespace tare {

bool Matches(std::string_view pattern, std::string_view name) {
  if (pattern == name || pattern == "*") return true;
  // A repair places a graph with hundreds of plain names, hundreds of times.
  const auto is_special = [](char c) { return c == '*' || c == '?' || c == '[' || c == '\\'; };
  return std::ranges::any_of(pattern, is_special) &&
         fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

std::string PatternFor(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

}  // namespace tare
