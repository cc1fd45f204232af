#ifndef TARE_CALIB_BASE_MESSAGES_H_
#define TARE_CALIB_BASE_MESSAGES_H_

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "calib/base/text.h"

namespace tare {

// Writes to stderr. Where fmt::print would throw, at a closed pipe or a full disk, the work goes
// on.
template <typename... Arguments>
void Tell(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  std::fputs(Printable(fmt::format(format, std::forward<Arguments>(arguments)...)).c_str(), stderr);
}

}  // namespace tare

#endif  // TARE_CALIB_BASE_MESSAGES_H_
