#include "models/graph/ops/resize.h"

#include <fmt/format.h>

namespace tare {

Result<Shape> InferShape(const ImageResize& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  TARE_RETURN_IF_ERROR(ExpectImage(inputs[0]));
  Shape output = {inputs[0][0], op.height, op.width, inputs[0][3]};
  if (op.height.factor() < 1 || op.width.factor() < 1) {
    return InvalidModel(fmt::format("its output would be {}, which is empty", ToString(output)));
  }
  return output;
}

}  // namespace tare
