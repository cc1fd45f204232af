#ifndef TARE_MODELS_TFLITE_WRITE_TABLE_H_
#define TARE_MODELS_TFLITE_WRITE_TABLE_H_

#include <vector>

#include "models/graph/graph.h"
#include "models/tflite/model_writer.h"

namespace tare::exporting::to_tflite {

// The result is within `output`'s limits. `entries` are those of an int8 table.
Tensor WriteTable(const Expression& function, const Tensor& x, const Value* entries,
                  const Form& output, ModelWriter& out);

// In float, of one tensor or two. A comparison also takes integers.
Tensor WriteFunction(Function function, const std::vector<Tensor>& operands, const Form& output,
                     ModelWriter& out);

}  // namespace tare::exporting::to_tflite

#endif  // TARE_MODELS_TFLITE_WRITE_TABLE_H_
