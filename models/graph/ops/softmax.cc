#include "models/graph/ops/softmax.h"

namespace tare {

Result<Shape> InferShape(const Softmax& /*op*/, InputShapes inputs) {
  if (inputs.size() != 2) TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  if (inputs[0].empty()) return InvalidModel("its input has no axis");
  return inputs[0];
}

}  // namespace tare
