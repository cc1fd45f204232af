#ifndef TARE_MODELS_ONNX_WINDOW_H_
#define TARE_MODELS_ONNX_WINDOW_H_

#include <string_view>
#include <vector>

#include "models/onnx/onnx_node.h"
#include "sdk/arith/window.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_onnx {

// A list with an entry for each axis of a window, or two for pads. It defaults to `least`.
Result<Sizes> ReadList(OnnxNode& node, std::string_view name, size_t count, int64_t least);

// A window over input 0, from the node's strides, dilations and pads. A 1-D window has height 1.
Result<Window2d> ReadStatedWindow(OnnxNode& node, const Sizes& kernel);
// The same, with the padding that auto_pad asks for.
Result<Window2d> ReadWindow(OnnxNode& node, const Sizes& kernel);

// Input 0, which is NCHW or NCW, as NHWC.
Result<Tensor> ToNhwc(const SourceNode& node);
// An NHWC tensor in the layout of input 0.
Result<Tensor> FromNhwc(const SourceNode& node, const Tensor& y);
// Emits an NHWC operator, and returns that of its result.
Result<Tensor> EmitFromNhwc(const SourceNode& node, Op op, const std::vector<Tensor>& operands);

// A node with three axes in its window, as one with `count` of them, over `x`.
Result<OnnxNode> OverAxes(OnnxNode& node, const Tensor& x, int32_t first, int32_t count);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_WINDOW_H_
