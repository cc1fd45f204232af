#include "models/graph/ops/window.h"

#include <fmt/format.h>

#include "models/graph/ops/rule.h"

namespace tare {
namespace {

Result<Dim> Slide(const WindowAxis& window, const Dim& input) {
  if (!window.IsValid()) {
    return InvalidModel(
        "its window needs a positive size, stride and dilation, and no negative padding");
  }
  if (input.is_static()) {
    const int64_t size = window.OutputSize(input.factor());
    if (size > 0) return Dim(size);
    return InvalidModel(fmt::format("its window spans {}, but the padded input only {}",
                                    window.Extent(),
                                    input.factor() + window.pad_before + window.pad_after));
  }
  Dim reach =
      input + (int64_t{window.pad_before} + window.pad_after - window.Extent() + window.stride);
  if (window.stride == 1) return reach;
  return Dim::Named(fmt::format("({}/{})", reach.ToString(), window.stride));
}

}  // namespace

Result<Shape> SlideWindow(const Window2d& window, const Shape& input) {
  TARE_RETURN_IF_ERROR(ExpectImage(input));
  TARE_ASSIGN_OR_RETURN(const Dim height, Slide(window.height, input[1]));
  TARE_ASSIGN_OR_RETURN(const Dim width, Slide(window.width, input[2]));
  return Shape{input[0], height, width, input[3]};
}

}  // namespace tare
