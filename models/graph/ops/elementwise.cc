#include "models/graph/ops/elementwise.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare {

Result<Shape> InferShape(const Binary& /*op*/, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 2));
  Shape output(std::max(inputs[0].size(), inputs[1].size()));
  for (const Shape& input : inputs) {
    for (size_t axis = 0; axis < input.size(); ++axis) {
      const Dim& dim = input[axis];
      Dim& joint = output[output.size() - input.size() + axis];
      if (dim == 1) continue;
      if (joint != 1 && !MayEqual(joint, dim)) {
        return InvalidModel(fmt::format("its inputs {} and {} do not broadcast",
                                        ToString(inputs[0]), ToString(inputs[1])));
      }
      if (joint == 1 || dim.is_static()) joint = dim;
    }
  }
  return output;
}

Result<Shape> InferShape(const Table& /*op*/, InputShapes inputs) {
  if (inputs.size() != 2) TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  return inputs[0];
}

Result<Shape> InferShape(const Convert& /*op*/, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  return inputs[0];
}

}  // namespace tare
