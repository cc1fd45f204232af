#include "models/graph/ops/rule.h"

#include <fmt/format.h>

namespace tare {

Status ExpectInputCount(InputShapes inputs, size_t count) {
  if (inputs.size() == count) return {};
  return InvalidModel(fmt::format("it has {} inputs, but takes {}", inputs.size(), count));
}

Status ExpectImage(const Shape& input) {
  if (input.size() == 4) return {};
  return InvalidModel(fmt::format("its input is {}, but must have 4 axes", ToString(input)));
}

Result<Dim> SizeAlong(const Shape& input, int32_t axis) {
  if (static_cast<size_t>(axis) < input.size()) return input[axis];
  return InvalidModel(fmt::format("its input {} has no axis {}", ToString(input), axis));
}

}  // namespace tare
