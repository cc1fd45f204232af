#include "calib/sim/gpu_layer.h"

#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/sum_gradients.h"

namespace tare::sim {

Signal GpuLayer::Run(Signal& x, const Folded& masters, const at::Tensor& channel_grids,
                     const Learner& of_weights, const AffineParams& output,
                     const Learner& of_output) {
  const at::ScalarType type = gpu::GradientType();
  const UnroundedWeights weights(masters.weights, channel_grids, of_weights);
  LayerInputs inputs{x.codes(),
                     x.grid(),
                     weights.weights.new_empty(weights.weights.sizes(), type),
                     {NeedsGradient(x.tracked()),
                      NeedsGradient(masters.weights) || NeedsGradient(of_weights.log_scale)}};
  const GpuSums::Packed packed = sums_.Round(weights.weights, masters.bias.contiguous(),
                                             channel_grids, x.grid(), output.scale, inputs.weights);
  inputs.packed_weights = packed.weights;
  const Bounds bounds = *BoundsOf(*op_);
  const auto [whole_sums, codes] = sums_.Run(x.codes(), packed, Bounded(output, bounds));
  const Unrounded sums{whole_sums, packed.rescaling, {}, bounds};

  const auto backward = [op = op_, weights, inputs, sums, output,
                         weight_quantizer = of_weights.quantizer,
                         output_quantizer = of_output.quantizer](const at::Tensor& gradient) {
    std::vector<at::Tensor> gradients = Backward(sums, output, output_quantizer, gradient);
    const auto [of_input, of_codes] = GradientsOfSums(*op, inputs, gradients[0]);
    gradients[0] = of_input;
    if (!of_codes.defined()) return gradients;
    for (const at::Tensor& more : Backward(weights, weight_quantizer, of_codes)) {
      gradients.push_back(more);
    }
    return gradients;
  };
  return Signal::OfCodes(codes, output,
                         WithGradient(StandIn(codes, type),
                                      {x.tracked(), masters.bias, of_output.log_scale,
                                       masters.weights, of_weights.log_scale},
                                      backward));
}

}  // namespace tare::sim
