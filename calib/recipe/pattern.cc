#include "calib/recipe/pattern.h"

#include <fnmatch.h>

#include <string>

namespace tare {

bool Matches(std::string_view pattern, std::string_view name) {
  return pattern == name ||
         fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

}  // namespace tare
