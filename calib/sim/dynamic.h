#ifndef TARE_CALIB_SIM_DYNAMIC_H_
#define TARE_CALIB_SIM_DYNAMIC_H_

#include <ATen/core/Tensor.h>

#include "models/graph/graph.h"

namespace tare::sim {

// The real numbers that `x` is rounded to, with a grid for each row or each sample. The gradient
// passes wherever nothing was clipped.
// A row is the last `row_axes` axes.
at::Tensor RoundDynamically(const at::Tensor& x, const DynamicRule& rule, int64_t row_axes = 1);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_DYNAMIC_H_
