#ifndef TARE_MODELS_ONNX_UPGRADE_H_
#define TARE_MODELS_ONNX_UPGRADE_H_

#include <onnx/onnx_pb.h>

#include "sdk/base/errors.h"

namespace tare::importing::from_onnx {

// Inlines the model's own functions, and brings an old opset up to one that the importer reads.
// Returns the opset.
Result<int> Upgrade(onnx::ModelProto& model);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_UPGRADE_H_
