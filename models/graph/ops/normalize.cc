#include "models/graph/ops/normalize.h"

#include <fmt/format.h>

namespace tare {

Result<Shape> InferShape(const Normalize& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  if (inputs[0].empty()) return InvalidModel("its input has no axis");
  if (op.epsilon < 0) return InvalidModel(fmt::format("its epsilon is {}", op.epsilon));
  return inputs[0];
}

}  // namespace tare
