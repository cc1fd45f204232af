#ifndef TARE_CALIB_SIM_OPS_EXACT_SUMS_H_
#define TARE_CALIB_SIM_OPS_EXACT_SUMS_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>

#include "calib/sim/ops/byte_sums.h"
#include "calib/sim/signal.h"
#include "models/graph/graph.h"

namespace tare::sim {

// One layer's sums of products of centered codes, without any rounding, on the CPU.
// Exact sums are of float32 or int32.
class ExactSums {
 public:
  // Scales do not matter, so one object serves all of a training.
  ExactSums(Op op, std::span<const AffineParams> channel_grids);

  // For weights that stay as they are. The function takes codes.
  std::function<OffsetSums(const at::Tensor&)> With(const at::Tensor& weights,
                                                    const AffineParams& input) const;

  struct Both {
    OffsetSums exact;
    // The same as float32, which may round, and with gradients.
    at::Tensor differentiable;
  };
  Both ForTraining(Signal& x, const at::Tensor& weights) const;

 private:
  Op op_;
  int32_t weight_reach_;
};

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_EXACT_SUMS_H_
