#include "models/graph/ops/indexing.h"

namespace tare {
Result<Shape> InferShape(const Gather& /*op*/, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 2));
  TARE_RETURN_IF_ERROR(SizeAlong(inputs[1], 0).status());
  Shape output = inputs[0];
  output.insert(output.end(), inputs[1].begin() + 1, inputs[1].end());
  return output;
}

Result<Shape> InferShape(const Embedding& /*op*/, InputShapes inputs) {
  return InferShape(Gather{}, inputs);
}

Result<Shape> InferShape(const Positions& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  TARE_ASSIGN_OR_RETURN(const Dim size, SizeAlong(inputs[0], op.axis));
  return Shape{size};
}

Result<Shape> InferShape(const AxisSize& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(InferShape(Positions{{op.axis}}, inputs).status());
  return Shape();
}

}  // namespace tare
