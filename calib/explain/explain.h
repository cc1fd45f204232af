#ifndef TARE_CALIB_EXPLAIN_EXPLAIN_H_
#define TARE_CALIB_EXPLAIN_EXPLAIN_H_

#include "calib/explain/explanation.h"
#include "calib/ptq/calibration_data.h"
#include "calib/ptq/prepared.h"

namespace tare::explain {

// For a model that has grids.
Result<Explanation> Explain(Prepared& model, CalibrationData& data);

}  // namespace tare::explain

#endif  // TARE_CALIB_EXPLAIN_EXPLAIN_H_
