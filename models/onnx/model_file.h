#ifndef TARE_MODELS_ONNX_MODEL_FILE_H_
#define TARE_MODELS_ONNX_MODEL_FILE_H_

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <string_view>

#include "models/graph/shape.h"
#include "models/onnx/source_node.h"
#include "sdk/base/errors.h"

namespace tare::onnx_import {

Status ReadModel(const std::filesystem::path& path, onnx::ModelProto& model);

bool IsStandardDomain(std::string_view domain);

// The version of the standard operators, if it is supported.
Result<int> ReadOpset(const onnx::ModelProto& model);

// Adds the inputs that have no initializer.
Status AddInputs(const onnx::GraphProto& source, const DimSizes& pinned, Target& target);

// Checks a standard node against ONNX's schema at `opset`, and decodes its
// attributes. External data is looked for in `folder`.
Result<Attributes> ReadAttributes(const onnx::NodeProto& node, int opset,
                                  const std::filesystem::path& folder);

}  // namespace tare::onnx_import

#endif  // TARE_MODELS_ONNX_MODEL_FILE_H_
