#ifndef TARE_MODELS_TFLITE_NODE_WRITER_H_
#define TARE_MODELS_TFLITE_NODE_WRITER_H_

#include <cstddef>
#include <vector>

#include "models/tflite/model_writer.h"
#include "sdk/base/errors.h"

namespace tare::exporting::to_tflite {

// The base of the visitors that write one node.
struct NodeWriter {
  const Graph& graph;
  const Node& node;
  const std::vector<Tensor>& inputs;
  const Form output;
  ModelWriter& out;

  using Written = Result<Tensor>;

  const Tensor& x() const { return inputs[0]; }
  const Value& Operand(size_t position) const { return graph.values[node.inputs[position]]; }
};

}  // namespace tare::exporting::to_tflite

#endif  // TARE_MODELS_TFLITE_NODE_WRITER_H_
