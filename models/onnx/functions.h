#ifndef TARE_MODELS_ONNX_FUNCTIONS_H_
#define TARE_MODELS_ONNX_FUNCTIONS_H_

#include <onnx/onnx_pb.h>

#include "models/importing/source_node.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_onnx {

// ONNX defines many operators by others.
bool HasFunctionBody(const onnx::NodeProto& node, int opset);

struct FunctionBody {
  // With the inputs and outputs that the node has.
  onnx::GraphProto graph;
  int opset = 0;
};

// For a node that has one, and passed CheckSchema. `imported` holds its inputs.
Result<FunctionBody> BuildFunctionBody(const onnx::NodeProto& node, int opset,
                                       const SourceNode& imported);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_FUNCTIONS_H_
