#ifndef TARE_CALIB_REPORT_JSON_H_
#define TARE_CALIB_REPORT_JSON_H_

#include <nlohmann/json_fwd.hpp>

#include "calib/base/interface/outcome.h"

namespace tare {

// What `tare calibrate --json` and `tare train --json` print, and the HTML page is made from.
nlohmann::ordered_json OutcomeAsJson(const QuantizationOutcome& outcome);

}  // namespace tare

#endif  // TARE_CALIB_REPORT_JSON_H_
