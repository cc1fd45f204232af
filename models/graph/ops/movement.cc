#include "models/graph/ops/movement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace tare {

Result<Shape> InferShape(const Concat& op, InputShapes inputs) {
  if (inputs.empty()) return InvalidModel("it has no input");
  Shape output = inputs[0];
  const auto joined = static_cast<size_t>(op.axis);
  if (joined >= output.size()) {
    return InvalidModel(fmt::format("its input {} has no axis {}", ToString(output), op.axis));
  }
  for (const Shape& input : inputs.subspan(1)) {
    bool fits = input.size() == output.size();
    for (size_t axis = 0; fits && axis < input.size(); ++axis) {
      fits = axis == joined || MayEqual(input[axis], output[axis]);
    }
    if (!fits) {
      return InvalidModel(fmt::format("its inputs {} and {} differ on another axis than {}",
                                      ToString(inputs[0]), ToString(input), op.axis));
    }
    output[joined] = output[joined] + input[joined];
  }
  return output;
}

Result<Shape> InferShape(const Pad& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  Shape output = inputs[0];
  if (op.before.size() != output.size() || op.after.size() != output.size()) {
    return InvalidModel(fmt::format("its padding, {} and {}, is not for an input of shape {}",
                                    op.before, op.after, ToString(output)));
  }
  for (size_t axis = 0; axis < output.size(); ++axis) {
    if (op.before[axis] < 0 || op.after[axis] < 0) {
      return Unsupported(fmt::format("its padding, {} and {}, is negative", op.before, op.after));
    }
    output[axis] = output[axis] + (int64_t{op.before[axis]} + op.after[axis]);
  }
  return output;
}

Result<Shape> InferShape(const Slice& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  Shape output = inputs[0];
  if (op.axes.size() != output.size() || output.empty()) {
    return InvalidModel(
        fmt::format("it slices {} axes, but its input is {}", op.axes.size(), ToString(output)));
  }
  for (size_t axis = 0; axis < output.size(); ++axis) {
    const SliceAxis& slice = op.axes[axis];
    Dim& dim = output[axis];
    if (slice == SliceAxis{}) continue;
    if (slice.step == 0) return InvalidModel("its step is 0");
    const std::string range = fmt::format("[{}:{}:{}]", slice.start, slice.end, slice.step);
    if (dim.is_static() && slice.Count(dim.factor()) == 0) {
      return Unsupported(fmt::format("{} of an axis of size {} is empty", range, dim.factor()));
    }
    if (dim.is_static()) {
      dim = slice.Count(dim.factor());
    } else if (slice.Count(1) == 1 && slice.Count(INT32_MAX) == 1) {
      dim = 1;
    } else {
      dim = Dim::Named("(" + dim.ToString() + range + ")");
    }
  }
  return output;
}

Result<Shape> InferShape(const Reshape& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  if (!MayEqual(ElementCount(inputs[0]), ElementCount(op.shape))) {
    return InvalidModel(
        fmt::format("its input {} does not fill {}", ToString(inputs[0]), ToString(op.shape)));
  }
  return op.shape;
}

Result<Shape> InferShape(const Transpose& op, InputShapes inputs) {
  TARE_RETURN_IF_ERROR(ExpectInputCount(inputs, 1));
  const auto axes = std::views::iota(0, static_cast<int32_t>(inputs[0].size()));
  if (!std::ranges::is_permutation(op.permutation, axes)) {
    return InvalidModel(fmt::format("{} is no permutation of the axes of its input {}",
                                    op.permutation, ToString(inputs[0])));
  }
  Shape output;
  for (const int32_t axis : op.permutation) output.push_back(inputs[0][axis]);
  return output;
}

}  // namespace tare
