#ifndef TARE_MODELS_TFLITE_WRITE_OPERATOR_H_
#define TARE_MODELS_TFLITE_WRITE_OPERATOR_H_

#include <vector>

#include "models/graph/graph.h"
#include "models/tflite/model_writer.h"

namespace tare::exporting::to_tflite {

// One node of a lowered graph. `inputs` are its activations.
Result<Tensor> WriteOperator(const Graph& graph, const Node& node,
                             const std::vector<Tensor>& inputs, ModelWriter& writer);

}  // namespace tare::exporting::to_tflite

#endif  // TARE_MODELS_TFLITE_WRITE_OPERATOR_H_
