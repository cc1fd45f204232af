#ifndef TARE_CALIB_EXPLAIN_FIRST_FAULT_H_
#define TARE_CALIB_EXPLAIN_FIRST_FAULT_H_

#include <optional>

#include "calib/explain/explanation.h"
#include "calib/ptq/calibration_data.h"
#include "calib/ptq/prepared.h"

namespace tare::explain {

// On a few samples: the first layer whose result is below kPoorSqnrDb, or else the worst. Empty if
// no layer is quantized.
Result<std::optional<Fault>> FindFirstFault(Prepared& model, CalibrationData& data);

}  // namespace tare::explain

#endif  // TARE_CALIB_EXPLAIN_FIRST_FAULT_H_
