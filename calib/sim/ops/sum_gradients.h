#ifndef TARE_CALIB_SIM_OPS_SUM_GRADIENTS_H_
#define TARE_CALIB_SIM_OPS_SUM_GRADIENTS_H_

#include <ATen/core/Tensor.h>

#include "calib/sim/signal.h"
#include "models/graph/graph.h"

namespace tare::sim {

// Gives float sums, which nothing else refers to, the gradient of a convolution's or a fully
// connected layer's WeightedSums of centered codes.
at::Tensor AsWeightedSums(const Op& op, const at::Tensor& sums, Signal& x,
                          const at::Tensor& weights);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_SUM_GRADIENTS_H_
