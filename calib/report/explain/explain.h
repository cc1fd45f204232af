#ifndef TARE_CALIB_REPORT_EXPLAIN_EXPLAIN_H_
#define TARE_CALIB_REPORT_EXPLAIN_EXPLAIN_H_

#include "calib/base/interface/explanation.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"

namespace tare::explain {

// For a model that has grids.
Result<Explanation> Explain(Prepared& model, CalibrationData& data);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_EXPLAIN_H_
