#ifndef TARE_CALIB_REPORT_JSON_H_
#define TARE_CALIB_REPORT_JSON_H_

#include "calib/cli/commands.h"
#include "calib/base/interface/outcome.h"

namespace tare::cli {

// The key "report" of a result that has one.
Json ReportAsJson(const Outcome& outcome);

}  // namespace tare::cli

#endif  // TARE_CALIB_REPORT_JSON_H_
