#include "calib/data/images/image_input.h"

#include <fmt/format.h>

namespace tare {

Result<ImageInput> AsImageInput(const DataInput& input) {
  if (input.shape.size() == 3 || input.shape.size() == 4) {
    const std::span<const Dim> axes = std::span(input.shape).last(3);
    const bool first = axes[0] == 1 || axes[0] == 3;
    const bool last = axes[2] == 1 || axes[2] == 3;
    if (first && (!last || !input.preprocessing || input.preprocessing->channels_first)) {
      return ImageInput{true, static_cast<int>(axes[0].factor()), axes[1], axes[2]};
    }
    if (last) return ImageInput{false, static_cast<int>(axes[2].factor()), axes[0], axes[1]};
  }
  return InvalidArgument(
      fmt::format("input '{}' is {}, but images need NCHW or NHWC with 1 or 3 channels; give the "
                  "data as arrays, or pin a named number of channels with --dim",
                  input.name, ToString(input.shape)));
}

Status UnknownImageSize(const DataInput& input, const Dim& side) {
  return InvalidArgument(
      fmt::format("input '{}' is {}, which leaves the size of images open; set it with --dim {}=N",
                  input.name, ToString(input.shape), side.names().front()));
}

}  // namespace tare
