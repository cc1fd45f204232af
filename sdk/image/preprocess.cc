#include "sdk/image/preprocess.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "sdk/base/errors.h"
#include "sdk/image/resample.h"

namespace tare {
namespace {

struct Extent {
  int64_t width;
  int64_t height;
};

Status CheckSize(const std::string& what, const Extent& extent, int32_t channels) {
  if (std::min(extent.width, extent.height) < 1 ||
      std::max(extent.width, extent.height) > kMaxImageSide) {
    return InvalidArgument(what + " is " + std::to_string(extent.width) + "x" +
                           std::to_string(extent.height) + " pixels; each side must be 1 to " +
                           std::to_string(kMaxImageSide));
  }
  if (channels != 1 && channels != 3) {
    return InvalidArgument(what + " has " + std::to_string(channels) +
                           " channels; it must be grey (1) or RGB (3)");
  }
  return {};
}

Status CheckArguments(const ImageView& image, const ImageSize& size, size_t buffer_size) {
  TARE_RETURN_IF_ERROR(CheckSize("the image", {image.width, image.height}, image.channels));
  TARE_RETURN_IF_ERROR(CheckSize("the input", {size.width, size.height}, size.channels));
  if (image.pixels == nullptr) return InvalidArgument("the image's pixels are a null pointer");
  const size_t row_size = static_cast<size_t>(image.width) * image.channels;
  if (image.stride < row_size) {
    return InvalidArgument("the image's stride is " + std::to_string(image.stride) +
                           " bytes, but a row takes " + std::to_string(row_size));
  }
  const uint64_t needed = static_cast<uint64_t>(size.width) * size.height * size.channels;
  if (buffer_size != needed) {
    return InvalidArgument("the buffer holds " + std::to_string(buffer_size) +
                           " values, but the input has " + std::to_string(needed));
  }
  return {};
}

// Ties go to even, as in the Python code that models are trained with.
int64_t DivideRounded(int64_t a, int64_t b) {
  const int64_t quotient = a / b;
  return quotient + (2 * (a % b) + quotient % 2 > b ? 1 : 0);
}

Extent ScaledExtent(const Extent& image, const Preprocessing& preprocessing, const Extent& input) {
  const auto wider_than = [&](const Extent& box) {
    return image.width * box.height >= image.height * box.width;
  };
  if (preprocessing.fit == Fit::kCrop) {
    const int64_t side = preprocessing.resize;
    const Extent box = side == 0 ? input : Extent{side, side};
    if (wider_than(box)) return {image.width * box.height / image.height, box.height};
    return {box.width, image.height * box.width / image.width};
  }
  if (preprocessing.fit == Fit::kLetterbox) {
    const auto scale = [](int64_t side, int64_t to, int64_t from) {
      return std::max<int64_t>(1, DivideRounded(side * to, from));
    };
    if (wider_than(input)) return {input.width, scale(image.height, input.width, image.width)};
    return {scale(image.width, input.height, image.height), input.height};
  }
  return input;
}

AxisScaling KeepCentre(int64_t scaled, int64_t size) {
  const int64_t count = std::min(scaled, size);
  return {.scaled = static_cast<int32_t>(scaled),
          .first = static_cast<int32_t>(DivideRounded(scaled - count, 2)),
          .count = static_cast<int32_t>(count)};
}

std::vector<uint8_t> ToGrey(const ImageView& image) {
  std::vector<uint8_t> grey(static_cast<size_t>(image.width) * image.height);
  uint8_t* out = grey.data();
  for (int32_t y = 0; y < image.height; ++y) {
    const uint8_t* rgb = image.pixels + y * image.stride;
    for (int32_t x = 0; x < image.width; ++x, rgb += 3) {
      // 0.299, 0.587 and 0.114, in 16 bits.
      *out++ =
          static_cast<uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 32768) >> 16);
    }
  }
  return grey;
}

}  // namespace

Status FitImage(const ImageView& image, const Preprocessing& preprocessing, const ImageSize& size,
                std::span<uint8_t> pixels) {
  TARE_RETURN_IF_ERROR(CheckArguments(image, size, pixels.size()));
  const Extent scaled =
      ScaledExtent({image.width, image.height}, preprocessing, {size.width, size.height});
  TARE_RETURN_IF_ERROR(CheckSize("the scaled image", scaled, size.channels));

  ImageView source = image;
  std::vector<uint8_t> grey;
  if (image.channels > size.channels) {
    grey = ToGrey(image);
    source = {grey.data(), image.width, image.height, 1, static_cast<size_t>(image.width)};
  }

  const AxisScaling x = KeepCentre(scaled.width, size.width);
  const AxisScaling y = KeepCentre(scaled.height, size.height);
  if (x.count < size.width || y.count < size.height) {
    std::ranges::fill(pixels, preprocessing.pad_value);
  }
  const size_t stride = static_cast<size_t>(size.width) * source.channels;
  const size_t left = (size.width - x.count) / 2;
  const size_t top = (size.height - y.count) / 2;
  // Without scaling both filters copy, and the antialiased one knows it.
  const bool plain = preprocessing.interpolation == Interpolation::kOpenCv &&
                     (x.scaled != image.width || y.scaled != image.height);
  const auto resample = plain ? ResamplePlain : ResampleAntialiased;
  resample(source, x, y, &pixels[top * stride + left * source.channels], stride);

  if (source.channels < size.channels) {
    for (size_t i = pixels.size() / 3; i-- > 0;) {
      const uint8_t level = pixels[i];
      std::fill_n(&pixels[3 * i], 3, level);
    }
  }
  return {};
}

Status PreprocessImage(const ImageView& image, const Preprocessing& preprocessing,
                       const ImageSize& size, std::span<float> values) {
  std::vector<uint8_t> pixels(values.size());
  TARE_RETURN_IF_ERROR(FitImage(image, preprocessing, size, pixels));

  const size_t channels = size.channels;
  const size_t area = pixels.size() / channels;
  const size_t step = preprocessing.channels_first ? 1 : channels;
  for (size_t c = 0; c < channels; ++c) {
    std::array<float, 256> table{};
    for (size_t level = 0; level < table.size(); ++level) {
      table[level] = (static_cast<float>(level) / preprocessing.divisor - preprocessing.mean[c]) /
                     preprocessing.deviation[c];
    }
    const uint8_t* source = &pixels[preprocessing.bgr ? channels - 1 - c : c];
    float* out = &values[preprocessing.channels_first ? c * area : c];
    for (size_t i = 0; i < area; ++i) out[i * step] = table[source[i * channels]];
  }
  return {};
}

}  // namespace tare
