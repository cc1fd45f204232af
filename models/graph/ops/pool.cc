#include "models/graph/ops/pool.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "models/graph/ops/window.h"

namespace tare {
namespace {

Status CheckNoWindowIsEmpty(const WindowAxis& window, const Dim& input) {
  if (!input.is_static() || !window.HasEmptyWindow(input.factor())) return {};
  return Unsupported("one of its windows holds only padding; pad by less than the window's size");
}

Result<Shape> Pool(const Window2d& window, InputShapes inputs, bool needs_a_value) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  TARE_ASSIGN_OR_RETURN(Shape output, SlideWindow(window, inputs[0]));
  if (needs_a_value) {
    TARE_RETURN_IF_ERROR(CheckNoWindowIsEmpty(window.height, inputs[0][1]));
    TARE_RETURN_IF_ERROR(CheckNoWindowIsEmpty(window.width, inputs[0][2]));
  }
  return output;
}

}  // namespace

Result<Shape> InferShape(const MaxPool& op, InputShapes inputs) {
  return Pool(op.window, inputs, /*needs_a_value=*/true);
}

Result<Shape> InferShape(const AveragePool& op, InputShapes inputs) {
  return Pool(op.window, inputs, /*needs_a_value=*/!op.count_padding);
}

Result<Shape> InferShape(const Reduction& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  const auto rank = static_cast<int32_t>(inputs[0].size());
  if (op.axes.empty() || op.axes.front() < 0 || op.axes.back() >= rank ||
      std::ranges::adjacent_find(op.axes, std::greater_equal()) != op.axes.end()) {
    return InvalidModel(
        fmt::format("{} are not distinct axes of its input {}", op.axes, ToString(inputs[0])));
  }
  Shape output;
  for (int32_t axis = 0; axis < rank; ++axis) {
    if (!std::ranges::binary_search(op.axes, axis)) {
      output.push_back(inputs[0][axis]);
    } else if (op.keep_dims) {
      output.emplace_back(1);
    }
  }
  return output;
}

Result<Shape> InferShape(const ArgMax& op, InputShapes inputs) {
  return InferShape(Reduction{{op.axis}, /*keep_dims=*/true}, inputs);
}

}  // namespace tare
