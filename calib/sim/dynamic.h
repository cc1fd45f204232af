#ifndef TARE_CALIB_SIM_DYNAMIC_H_
#define TARE_CALIB_SIM_DYNAMIC_H_

#include <ATen/core/Tensor.h>

#include "models/graph/graph.h"

namespace tare::sim {

// The real numbers that `x` is rounded to, with a grid for each row or each sample. The gradient
// passes wherever nothing was clipped.
at::Tensor RoundDynamically(const at::Tensor& x, const DynamicRule& rule);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_DYNAMIC_H_
