#ifndef TARE_CALIB_DATA_BATCH_AXIS_H_
#define TARE_CALIB_DATA_BATCH_AXIS_H_

#include "models/graph/graph.h"

namespace tare {

// Whether axis 0 of a value grows with the inputs' batch.
inline bool HasBatchAxis(const Graph& graph, ValueId value) {
  const Shape& input = graph.values[graph.inputs[0].value].shape;
  const Shape& shape = graph.values[value].shape;
  if (input.empty() || shape.empty()) return false;
  return input[0].is_static() ? shape[0] == input[0]
                              : DivideExactly(shape[0], input[0]).has_value();
}

}  // namespace tare

#endif  // TARE_CALIB_DATA_BATCH_AXIS_H_
