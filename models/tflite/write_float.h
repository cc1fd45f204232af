#ifndef TARE_MODELS_TFLITE_WRITE_FLOAT_H_
#define TARE_MODELS_TFLITE_WRITE_FLOAT_H_

#include <vector>

#include "models/tflite/model_writer.h"
#include "sdk/base/errors.h"

namespace tare::exporting::to_tflite {

// Whether it is hybrid, or its operator has no quantized form.
bool NeedsFloatWriter(const Graph& graph, const Node& node);

// For such a node, which is as in WriteOperator.
Result<Tensor> WriteFloat(const Graph& graph, const Node& node, const std::vector<Tensor>& inputs,
                          ModelWriter& writer);

}  // namespace tare::exporting::to_tflite

#endif  // TARE_MODELS_TFLITE_WRITE_FLOAT_H_
