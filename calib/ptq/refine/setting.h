#ifndef TARE_CALIB_PTQ_REFINE_SETTING_H_
#define TARE_CALIB_PTQ_REFINE_SETTING_H_

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "calib/data/calibration_data.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

// Methods that take a calibrated graph, and give one with better codes, scales and biases. All else
// stays as it is, and so do the ids of values.
namespace tare::refine {

struct Setting {
  // See Prepared::Reference.
  const Graph& reference;
  const Recipe& recipe;
  CalibrationData& data;
  // The samples that a method may fit to.
  Selection samples;
  at::Device device = at::kCPU;

  int64_t cache_bytes() const { return recipe.calibration.cache_bytes(); }
};

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_SETTING_H_
