#ifndef TARE_CALIB_PTQ_REFINE_LAYER_FIT_H_
#define TARE_CALIB_PTQ_REFINE_LAYER_FIT_H_

#include <ATen/core/Tensor.h>

#include <random>
#include <span>

#include "calib/ptq/refine/gptq.h"
#include "calib/sim/parameters.h"

namespace tare::refine {

// A batch of a layer's input: in the float model, and in the quantized one.
struct InputPair {
  at::Tensor exact;
  at::Tensor rounded;
};

// The weights on those grids, and the bias, with which the rounded inputs come closest to what the
// float layer makes of the exact ones. The layer's tensors are on the host. Given the `freedom`, a
// grid grows as its largest weight does, and a narrow one becomes the one that rounds best.
// `curvature` is from MeasureCurvatures, or undefined.
sim::Folded FitLayer(const Op& op, const sim::Folded& layer, std::span<AffineParams> grids,
                     GridFreedom freedom, std::span<const InputPair> inputs,
                     const at::Tensor& curvature, std::mt19937_64& random);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_LAYER_FIT_H_
