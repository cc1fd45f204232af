// The words that recipes, reports and errors use.
#ifndef TARE_CALIB_SCHEME_QUANTIZERS_NAMES_H_
#define TARE_CALIB_SCHEME_QUANTIZERS_NAMES_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "calib/base/interface/extensions.h"

namespace tare {

std::string_view NameOf(Target target);
std::string_view NameOf(GridKind kind);

// Every kind, with its name.
std::vector<std::pair<std::string, GridKind>> GridKindNames();

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_QUANTIZERS_NAMES_H_
