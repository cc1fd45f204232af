#ifndef TARE_SDK_OPS_SHAPE_RULES_H_
#define TARE_SDK_OPS_SHAPE_RULES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sdk/arith/window.h"
#include "sdk/base/errors.h"
#include "sdk/ops/misfit.h"

// The parts of shape rules that several operators share.
//
// A rule is a template on Size, which is symbolic on the host (Dim) and a checked integer on the
// device (CheckedSize). Both convert from int64_t, and have ==, +, *, is_static(), factor() and
// ToString(), and the functions MayEqual, DivideDown, SlicedSize and ElementCount.
namespace tare {

// The host's Size, in models/graph/shape.h.
class Dim;

template <typename Size>
using BasicShape = std::vector<Size>;
// One for each of a node's inputs, whose count is right.
template <typename Size>
using InputShapes = std::span<const BasicShape<Size>>;

template <typename Size>
Status ExpectImage(const BasicShape<Size>& input) {
  if (input.size() == 4) return {};
  return Misfit({"its input is ", input, ", but must have 4 axes"});
}

template <typename Size>
Status ExpectAxis(const BasicShape<Size>& input, int32_t axis) {
  if (static_cast<size_t>(axis) < input.size()) return {};
  return Misfit({"its input ", input, " has no axis ", axis});
}

// As in NumPy.
template <typename Size>
Result<BasicShape<Size>> BroadcastShape(const BasicShape<Size>& a, const BasicShape<Size>& b) {
  BasicShape<Size> output(std::max(a.size(), b.size()), 1);
  for (const BasicShape<Size>* input : {&a, &b}) {
    for (size_t axis = 0; axis < input->size(); ++axis) {
      const Size& size = (*input)[axis];
      Size& joint = output[output.size() - input->size() + axis];
      if (size == 1) continue;
      if (joint != 1 && !MayEqual(joint, size))
        return Misfit({"its inputs ", a, " and ", b, " do not broadcast"});
      if (joint == 1 || size.is_static()) joint = size;
    }
  }
  return output;
}

// The NHWC shape, with the input's channels, of the places where a window fits.
template <typename Size>
Result<BasicShape<Size>> SlideWindow(const Window2d& window, BasicShape<Size> shape) {
  TARE_RETURN_IF_ERROR(ExpectImage(shape));
  for (const size_t axis : {1, 2}) {
    const WindowAxis& along = axis == 1 ? window.height : window.width;
    if (!along.IsValid())
      return Misfit(
          {"its window needs a positive size, stride and dilation, and no negative padding"});
    const int64_t padding = int64_t{along.pad_before} + along.pad_after;
    Size& size = shape[axis];
    if (size.is_static() && along.OutputSize(size.factor()) == 0) {
      return Misfit(
          {"its window spans ", along.Extent(), ", but the padded input only ", size + padding});
    }
    size = DivideDown(size + (padding - along.Extent() + along.stride), along.stride);
  }
  return shape;
}

// Whether the kernels can take so large a window.
Status CheckWindowSize(const Window2d& window);

}  // namespace tare

#endif  // TARE_SDK_OPS_SHAPE_RULES_H_
