#ifndef TARE_CALIB_REPORT_EXPLAIN_EXPLAIN_H_
#define TARE_CALIB_REPORT_EXPLAIN_EXPLAIN_H_

#include <span>

#include "calib/base/interface/explanation.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"
#include "calib/verify/quality/gauge.h"

namespace tare::explain {

// For a model that has grids, and has that quality by those gauges.
Result<Explanation> Explain(Prepared& model, CalibrationData& data, const Quality& quality,
                            std::span<const Gauge> gauges);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_EXPLAIN_H_
