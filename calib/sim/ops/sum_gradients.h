#ifndef TARE_CALIB_SIM_OPS_SUM_GRADIENTS_H_
#define TARE_CALIB_SIM_OPS_SUM_GRADIENTS_H_

#include <ATen/core/Tensor.h>

#include <array>
#include <vector>

#include "calib/sim/signal.h"
#include "models/graph/graph.h"

namespace tare::sim {

struct LayerInputs {
  at::Tensor codes;
  AffineParams grid;
  // Centered codes, as float32 or bfloat16.
  at::Tensor weights;
  // Whether each of the two needs its gradient.
  std::array<bool, 2> wanted;
  // On a GPU, the weights as GpuSums has them.
  at::Tensor packed_weights;
};

// Of the centered codes, and of the weights. One that is not wanted may be undefined.
using Gradients = std::array<at::Tensor, 2>;

// The backward pass of WeightedSums on a GPU. `gradient` has the type of the weights.
Gradients GradientsOfSums(const Op& op, const LayerInputs& inputs, const at::Tensor& gradient);

// On the CPU: gives float sums, which nothing else refers to, the gradient of a convolution's
// WeightedSums of centered codes.
at::Tensor AsWeightedSums(const Conv& op, const at::Tensor& sums, Signal& x,
                          const at::Tensor& weights);

// Gives `fresh` the gradient of the float convolution of those inputs, weights and bias, whose
// result it is about.
at::Tensor AsConvolution(const Conv& op, const at::Tensor& fresh,
                         const std::vector<at::Tensor>& inputs);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_SUM_GRADIENTS_H_
