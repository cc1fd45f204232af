#ifndef TARE_MODELS_ONNX_DESCRIBE_H_
#define TARE_MODELS_ONNX_DESCRIBE_H_

#include <onnx/onnx_pb.h>

#include <filesystem>

#include "models/importing/source_graph.h"

namespace tare::importing::from_onnx {

// The model's graph in the terms that all formats share. The result refers to `graph`. External
// data is looked for in `folder`.
SourceGraph Describe(const onnx::GraphProto& graph, int opset, const std::filesystem::path& folder);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_DESCRIBE_H_
