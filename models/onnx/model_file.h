#ifndef TARE_MODELS_ONNX_MODEL_FILE_H_
#define TARE_MODELS_ONNX_MODEL_FILE_H_

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <string_view>

#include "models/graph/shape.h"
#include "models/onnx/onnx_node.h"
#include "sdk/base/errors.h"

namespace tare::importing::from_onnx {

Status ReadModel(const std::filesystem::path& path, onnx::ModelProto& model);

bool IsStandardDomain(std::string_view domain);

// The version of the standard operators, if it is supported.
Result<int> ReadOpset(const onnx::ModelProto& model);

// An axis of unknown size has its name, or else the size 0.
Result<Shape> ReadInputShape(const onnx::ValueInfoProto& input);

// Checks a standard node against ONNX's schema at `opset`.
Status CheckSchema(const onnx::NodeProto& node, int opset);

// Decodes all but its graphs. External data is looked for in `folder`.
Result<Attributes> ReadAttributes(const onnx::NodeProto& node, const std::filesystem::path& folder);

}  // namespace tare::importing::from_onnx

#endif  // TARE_MODELS_ONNX_MODEL_FILE_H_
