#ifndef TARE_MODELS_ONNX_SQUEEZE_H_
#define TARE_MODELS_ONNX_SQUEEZE_H_

#include <string_view>

#include "models/onnx/onnx_node.h"

namespace tare::importing::from_onnx {

// A Squeeze without axes removes a named axis in just those calls where its size is 1, but a tensor
// of Tare's has one rank. So the axis stays, which is right until a later node counts axes.
//
// Returns the Tensor::unsure_axes of the node's output, or refuses a node whose meaning depends on
// those of its inputs.
Result<Shape> FollowUnsureAxes(std::string_view op, OnnxNode node);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_SQUEEZE_H_
