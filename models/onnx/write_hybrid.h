#ifndef TARE_MODELS_ONNX_WRITE_HYBRID_H_
#define TARE_MODELS_ONNX_WRITE_HYBRID_H_

#include <string>

#include "models/graph/graph.h"
#include "models/onnx/model_writer.h"

namespace tare::exporting::to_onnx {

// Writes a node that IsHybrid, whose input `x` is in float. Returns the result, before its bounds.
std::string WriteHybrid(const Graph& graph, const Node& node, const std::string& x,
                        ModelWriter& out);

}  // namespace tare::exporting::to_onnx

#endif  // TARE_MODELS_ONNX_WRITE_HYBRID_H_
