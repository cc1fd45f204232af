#ifndef TARE_CALIB_SIM_GPU_LAYER_H_
#define TARE_CALIB_SIM_GPU_LAYER_H_

#include <ATen/core/Tensor.h>

#include "calib/sim/ops/gpu_sums.h"
#include "calib/sim/parameters.h"
#include "calib/sim/rounding.h"
#include "calib/sim/signal.h"
#include "models/graph/graph.h"

namespace tare::sim {

// An integer layer with float master weights, on a GPU. A training step there is bound by the
// host's time for each call, so the whole layer is one node to autograd.
class GpuLayer {
 public:
  // The operator must outlive this, and any backward pass.
  explicit GpuLayer(const Op& op) : op_(&op), sums_(op) {}

  Signal Run(Signal& x, const Folded& masters, const at::Tensor& channel_grids,
             const Learner& of_weights, const AffineParams& output, const Learner& of_output);

 private:
  const Op* op_;
  GpuSums sums_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_GPU_LAYER_H_
