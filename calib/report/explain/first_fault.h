#ifndef TARE_CALIB_REPORT_EXPLAIN_FIRST_FAULT_H_
#define TARE_CALIB_REPORT_EXPLAIN_FIRST_FAULT_H_

#include <optional>

#include "calib/base/interface/explanation.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"

namespace tare::explain {

// On a few samples: the first layer whose result is below kPoorSqnrDb, or else the worst. Empty if
// no layer is quantized.
Result<std::optional<Fault>> FindFirstFault(Prepared& model, CalibrationData& data);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_FIRST_FAULT_H_
