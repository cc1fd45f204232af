#include "models/graph/ops/mat_mul.h"

#include <fmt/format.h>

#include <array>

#include "models/graph/ops/elementwise.h"

namespace tare {

Result<Shape> InferShape(const MatMul& /*op*/, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 2));
  const Shape& a = inputs[0];
  const Shape& b = inputs[1];
  if (a.size() < 2 || b.size() < 2 || !MayEqual(a.back(), b.rbegin()[1])) {
    return InvalidModel(
        fmt::format("its inputs {} and {} have no matrix product", ToString(a), ToString(b)));
  }
  const std::array batches = {Shape(a.begin(), a.end() - 2), Shape(b.begin(), b.end() - 2)};
  TARE_ASSIGN_OR_RETURN(Shape output, InferShape(Binary{}, batches));
  output.insert(output.end(), {a.rbegin()[1], b.back()});
  return output;
}

}  // namespace tare
