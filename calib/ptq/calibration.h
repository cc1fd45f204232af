#ifndef TARE_CALIB_PTQ_CALIBRATION_H_
#define TARE_CALIB_PTQ_CALIBRATION_H_

#include <vector>

#include "calib/base/interface/method_outcome.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"

namespace tare {

// Post-training quantization with all the methods of the model's recipe. If that holds samples out,
// a method stays only if the exact simulator's error on them falls. A model that has grids is only
// observed again.
Result<std::vector<MethodOutcome>> Calibrate(Prepared& model, CalibrationData& data);

// A dynamic recipe needs none, unless it refines. It smooths on generated inputs.
bool NeedsData(const Recipe& recipe);

// Without the methods that take most of the time. They change neither size nor speed.
Recipe WithoutRefinement(Recipe recipe);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CALIBRATION_H_
