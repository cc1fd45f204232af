#ifndef TARE_TESTS_SUPPORT_CALIBRATION_H_
#define TARE_TESTS_SUPPORT_CALIBRATION_H_

#include <span>

#include "calib/data/calibration_data.h"
#include "calib/data/dataset.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare {

// One batch: [calls, ...shape] for each input.
CalibrationData OneBatch(const Graph& graph, std::span<const Array> inputs);

// Calibrates a float graph on one batch: [calls, ...shape] for each input.
Result<Graph> Calibrate(const Graph& graph, const Recipe& recipe, std::span<const Array> inputs);

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_CALIBRATION_H_
