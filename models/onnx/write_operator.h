#ifndef TARE_MODELS_ONNX_WRITE_OPERATOR_H_
#define TARE_MODELS_ONNX_WRITE_OPERATOR_H_

#include <functional>
#include <string>
#include <vector>

#include "models/graph/graph.h"
#include "models/onnx/model_writer.h"

namespace tare::exporting::to_onnx {

// One node of a lowered graph, as ONNX sees it: in float, with images in NCHW.
struct Call {
  // With weights and bias.
  std::vector<std::string> inputs;
  // Of the first input and of the output, as they are stored.
  Shape from;
  Shape to;
  // Makes the tensor that holds a shape, whose dimensions may be named.
  std::function<std::string(const Shape&)> shape_tensor;
  // Of a table's input and output, if it has grids.
  const AffineParams* input_grid = nullptr;
  const AffineParams* output_grid = nullptr;
  // Of the last input that is no weight or bias.
  ElementType type = ElementType::kFloat32;
  // Receives the results after the first.
  std::vector<std::string>* more_results = nullptr;
};

// The oldest opset that the exporter can write the operator in.
int OpsetFor(const Op& op);

// Returns the result, before its bounds and its grid.
Result<std::string> WriteOperator(const Op& op, const Call& call, ModelWriter& writer);

}  // namespace tare::exporting::to_onnx

#endif  // TARE_MODELS_ONNX_WRITE_OPERATOR_H_
