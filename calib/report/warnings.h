#ifndef TARE_CALIB_REPORT_WARNINGS_H_
#define TARE_CALIB_REPORT_WARNINGS_H_

#include <string>
#include <vector>

#include "calib/base/interface/outcome.h"

namespace tare {

bool IsFarFromFloat(const QuantizationOutcome& outcome);

// What looks wrong, each with what to try.
std::vector<std::string> FindWarnings(const QuantizationOutcome& outcome);

}  // namespace tare

#endif  // TARE_CALIB_REPORT_WARNINGS_H_
