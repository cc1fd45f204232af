#ifndef TARE_CALIB_PTQ_SAMPLED_TEXT_H_
#define TARE_CALIB_PTQ_SAMPLED_TEXT_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>

#include "calib/data/calibration_data.h"
#include "models/graph/graph.h"
#include "sdk/base/errors.h"

namespace tare {

// Text that a language model writes itself, to stand in for data. Empty unless the model is causal,
// takes any length, and needs nothing but tokens, their mask and positions, and an empty cache.
Result<std::optional<CalibrationData>> SampleText(const Graph& float_graph, uint64_t seed,
                                                  at::Device device);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_SAMPLED_TEXT_H_
