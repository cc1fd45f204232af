#ifndef TARE_CALIB_REPORT_WARNINGS_H_
#define TARE_CALIB_REPORT_WARNINGS_H_

#include <string>
#include <vector>

#include "calib/base/interface/outcome.h"

namespace tare::cli {

bool IsFarFromFloat(const Outcome& outcome);

// What looks wrong, each with what to try.
std::vector<std::string> FindWarnings(const Outcome& outcome);

}  // namespace tare::cli

#endif  // TARE_CALIB_REPORT_WARNINGS_H_
