#include "models/graph/ops/typed.h"

#include <array>

#include "models/graph/ops/elementwise.h"

namespace tare {

Result<Shape> InferShape(const Cast& /*op*/, InputShapes inputs) {
  return InferShape(Convert{}, inputs);
}

Result<Shape> InferShape(const IntegerArithmetic& /*op*/, InputShapes inputs) {
  return InferShape(Binary{}, inputs);
}

Result<Shape> InferShape(const Compare& /*op*/, InputShapes inputs) {
  return InferShape(Binary{}, inputs);
}

Result<Shape> InferShape(const Select& /*op*/, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 3));
  TARE_ASSIGN_OR_RETURN(const Shape choices, InferShape(Binary{}, inputs.subspan(1)));
  return InferShape(Binary{}, std::array{inputs[0], choices});
}

Result<Shape> InferShape(const Scan& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  TARE_RETURN_IF_ERROR(SizeAlong(inputs[0], op.axis).status());
  return inputs[0];
}

}  // namespace tare
