#ifndef TARE_CALIB_PTQ_REPAIR_REPAIR_H_
#define TARE_CALIB_PTQ_REPAIR_REPAIR_H_

#include <memory>
#include <optional>
#include <vector>

#include "calib/base/interface/assessment.h"
#include "calib/base/interface/method_outcome.h"
#include "calib/base/interface/repair_outcome.h"
#include "calib/data/calibration_data.h"
#include "calib/model/prepared.h"
#include "calib/verify/quality/gauge.h"

namespace tare::repair {

struct Calibration {
  std::vector<MethodOutcome> methods;
  // If the recipe as it was given missed the floor.
  std::optional<RepairOutcome> repair;
  // Of the calibrated model beside float, on the data's MeasuredSamples. Empty if none was made.
  std::optional<Assessment> assessment;
  std::vector<Gauge> gauges;
};

// Whether the recipe leaves anything to a repair.
bool MayRepair(const Graph& float_graph, const Recipe& recipe);

// Calibrates a model that has no grids, and measures it on unseen samples. While it misses the
// recipe's quality floor, another model with a higher precision in some layers takes its place. The
// last may still miss it.
Result<Calibration> CalibrateAndRepair(std::unique_ptr<Prepared>& model, CalibrationData& data);

}  // namespace tare::repair

#endif  // TARE_CALIB_PTQ_REPAIR_REPAIR_H_
