#include "calib/data/arrays/pixel_arrays.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "calib/data/images/image_input.h"
#include "sdk/image/preprocess.h"

namespace tare {
namespace {

// The images of an array, one after another.
struct Images {
  ImageSize size;
  bool channels_first;

  size_t area() const { return static_cast<size_t>(size.width) * size.height; }
  size_t ChannelOf(size_t value) const {
    return (channels_first ? value / area() : value) % size.channels;
  }
};

Result<Images> ImagesOf(const DataInput& input, std::span<const int64_t> shape) {
  TARE_ASSIGN_OR_RETURN(const ImageInput image, AsImageInput(input));
  const auto sides = shape.last(3).subspan(image.channels_first ? 1 : 0);
  return Images{{static_cast<int32_t>(sides[1]), static_cast<int32_t>(sides[0]), image.channels},
                image.channels_first};
}

}  // namespace

Status PreprocessPixels(const DataInput& input, std::span<const int64_t> shape,
                        std::span<float> values) {
  TARE_ASSIGN_OR_RETURN(const Images images, ImagesOf(input, shape));
  const auto [width, height, channels] = images.size;
  Preprocessing preprocessing = input.preprocessing.value();
  preprocessing.channels_first = images.channels_first;
  // There it gives the size of images, and an array has its own.
  if (!Evaluate(std::span(input.shape).last(3))) preprocessing.resize = 0;
  const size_t area = images.area();
  std::vector<uint8_t> pixels(area * channels);
  for (; !values.empty(); values = values.subspan(pixels.size())) {
    const size_t planes = images.channels_first ? channels : 1;
    const size_t length = pixels.size() / planes;
    for (size_t plane = 0; plane < planes; ++plane) {
      for (size_t i = 0; i < length; ++i) {
        pixels[i * planes + plane] = static_cast<uint8_t>(values[plane * length + i]);
      }
    }
    const ImageView view{pixels.data(), width, height, channels,
                         static_cast<size_t>(width) * channels};
    TARE_RETURN_IF_ERROR(
        PreprocessImage(view, preprocessing, images.size, values.first(pixels.size())));
  }
  return {};
}

Status CheckPreprocessed(const DataInput& input, std::span<const int64_t> shape,
                         std::span<const float> values, bool stated) {
  TARE_ASSIGN_OR_RETURN(const Images images, ImagesOf(input, shape));
  if (values.empty()) return {};
  const Preprocessing& preprocessing = input.preprocessing.value();
  // In grey levels. Resampling overshoots, and augmentation adds noise.
  const float slack = stated ? 128 : 4096;
  float lowest_level = INFINITY;
  float highest_level = -INFINITY;
  bool is_on_levels = true;
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t c = images.ChannelOf(i);
    const float level =
        (values[i] * preprocessing.deviation[c] + preprocessing.mean[c]) * preprocessing.divisor;
    lowest_level = std::min(lowest_level, level);
    highest_level = std::max(highest_level, level);
    is_on_levels = is_on_levels && std::abs(level - std::round(level)) < 0.05f;
  }
  const bool is_outside = lowest_level < -slack || highest_level > 255 + slack;

  // Other usual scalings lie within the range of this one, but fill only a part of it.
  const auto [least, most] = std::ranges::minmax(values);
  bool leaves_unit = false;
  bool leaves_signed_unit = false;
  for (int32_t c = 0; c < images.size.channels; ++c) {
    const float black = -preprocessing.mean[c] / preprocessing.deviation[c];
    const float white = black + 255 / preprocessing.divisor / preprocessing.deviation[c];
    leaves_unit = leaves_unit || black < -0.25f || white > 1.5f;
    leaves_signed_unit = leaves_signed_unit || black < -1.5f || white > 1.5f;
  }
  constexpr float kFewestLevels = 16;
  const bool is_narrow = (least < most && highest_level - lowest_level < kFewestLevels) ||
                         (leaves_unit && least >= 0 && most <= 1) ||
                         (leaves_signed_unit && least >= -1 && most <= 1);
  if (!is_outside && (!stated || is_on_levels || !is_narrow)) return {};
  return InvalidArgument(fmt::format(
      "it holds values from {:.3g} to {:.3g}, which the preprocessing cannot have produced; save "
      "pixels from 0 to 255 as uint8 to have it applied, or apply it before you save them",
      least, most));
}

}  // namespace tare
