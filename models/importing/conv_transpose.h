#ifndef TARE_MODELS_IMPORTING_CONV_TRANSPOSE_H_
#define TARE_MODELS_IMPORTING_CONV_TRANSPOSE_H_

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing {

// A transposed convolution of an NHWC tensor. Along each axis, tap t of input i goes to output
//   i * stride + t * dilation - pad_before,
// so the window's pads crop the result, and negative ones extend it. `weights` is a literal of
// shape [output channels, height, width, input channels / groups].
//
// It becomes a plain convolution with one set of filters for each position within a stride, whose
// results are then interleaved. So it has the kernels, the training and the exports of those.
Result<Tensor> EmitConvTranspose(const SourceNode& node, const Conv& op, const Tensor& x,
                                 const Tensor& weights, const Tensor& bias);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_CONV_TRANSPOSE_H_
