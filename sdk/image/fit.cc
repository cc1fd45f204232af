#include "sdk/image/fit.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "sdk/base/errors.h"

namespace tare {
namespace {

struct Extent {
  int64_t width;
  int64_t height;
};

Status CheckSides(const char* what, auto width, auto height) {
  if (std::min(width, height) >= 1 && std::max(width, height) <= kMaxImageSide) return {};
  return InvalidArgument(what + (" is " + std::to_string(width)) + "x" + std::to_string(height) +
                         " pixels; each side must be 1 to " + std::to_string(kMaxImageSide));
}

Status CheckChannels(const char* what, int32_t channels) {
  if (channels == 1 || channels == 3) return {};
  return InvalidArgument(what + (" has " + std::to_string(channels)) +
                         " channels; it must be grey (1) or RGB (3)");
}

Status CheckArguments(const ImageView& image, const ImageSize& size, size_t buffer_size) {
  TARE_RETURN_IF_ERROR(CheckChannels("the image", image.channels));
  TARE_RETURN_IF_ERROR(
      CheckPixels(image.pixels, image.width, image.height, image.channels, image.stride));
  TARE_RETURN_IF_ERROR(CheckChannels("the input", size.channels));
  TARE_RETURN_IF_ERROR(CheckSides("the input", int64_t{size.width}, int64_t{size.height}));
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
    // In binary64 and in this order, as Ultralytics does: that decides which way a half goes.
    const double ratio =
        std::min(static_cast<double>(input.width) / static_cast<double>(image.width),
                 static_cast<double>(input.height) / static_cast<double>(image.height));
    const auto scale = [ratio](int64_t side) {
      return std::max<int64_t>(1, std::lrint(static_cast<double>(side) * ratio));
    };
    return {scale(image.width), scale(image.height)};
  }
  return input;
}

AxisScaling KeepCentre(int64_t scaled, int64_t size) {
  const int64_t count = std::min(scaled, size);
  return {.scaled = static_cast<int32_t>(scaled),
          .first = static_cast<int32_t>(DivideRounded(scaled - count, 2)),
          .count = static_cast<int32_t>(count)};
}

}  // namespace

Status CheckPixels(const uint8_t* pixels, uint64_t width, uint64_t height, size_t pixel_bytes,
                   size_t stride) {
  TARE_RETURN_IF_ERROR(CheckSides("the image", width, height));
  if (pixels == nullptr) return InvalidArgument("the image's pixels are a null pointer");
  if (stride < width * pixel_bytes) {
    return InvalidArgument("the image's stride is " + std::to_string(stride) +
                           " bytes, but a row takes " + std::to_string(width * pixel_bytes));
  }
  return {};
}

ImageView ImageFitter::ToGrey(const ImageView& image) {
  grey_.resize(static_cast<size_t>(image.width) * image.height);
  uint8_t* out = grey_.data();
  for (int32_t y = 0; y < image.height; ++y) {
    const uint8_t* rgb = image.pixels + y * image.stride;
    for (int32_t x = 0; x < image.width; ++x, rgb += 3) {
      // 0.299, 0.587 and 0.114, in 16 bits.
      *out++ =
          static_cast<uint8_t>((rgb[0] * 19595 + rgb[1] * 38470 + rgb[2] * 7471 + 32768) >> 16);
    }
  }
  return {grey_.data(), image.width, image.height, 1, static_cast<size_t>(image.width)};
}

Result<Placement> ImageFitter::Fit(const ImageView& image, const Preprocessing& preprocessing,
                                   const ImageSize& size, std::span<uint8_t> pixels) {
  TARE_RETURN_IF_ERROR(CheckArguments(image, size, pixels.size()));
  const Extent scaled =
      ScaledExtent({image.width, image.height}, preprocessing, {size.width, size.height});
  TARE_RETURN_IF_ERROR(CheckSides("the scaled image", scaled.width, scaled.height));

  const ImageView source = image.channels > size.channels ? ToGrey(image) : image;
  const AxisScaling x = KeepCentre(scaled.width, size.width);
  const AxisScaling y = KeepCentre(scaled.height, size.height);
  if (x.count < size.width || y.count < size.height) {
    std::ranges::fill(pixels, preprocessing.pad_value);
  }
  const size_t stride = static_cast<size_t>(size.width) * source.channels;
  const size_t left = (size.width - x.count) / 2;
  const size_t top = (size.height - y.count) / 2;
  uint8_t* corner = &pixels[top * stride + left * source.channels];
  // Without scaling both filters copy, and the antialiased one knows it.
  if (preprocessing.interpolation == Interpolation::kOpenCv &&
      (x.scaled != image.width || y.scaled != image.height)) {
    plain_.Resample(source, x, y, corner, stride);
  } else {
    antialiased_.Resample(source, x, y, corner, stride);
  }

  if (source.channels < size.channels) {
    for (size_t i = pixels.size() / 3; i-- > 0;) {
      const uint8_t level = pixels[i];
      std::fill_n(&pixels[3 * i], 3, level);
    }
  }
  return Placement{.scale_x = static_cast<float>(x.scaled) / static_cast<float>(image.width),
                   .scale_y = static_cast<float>(y.scaled) / static_cast<float>(image.height),
                   .offset_x = static_cast<float>(left) - static_cast<float>(x.first),
                   .offset_y = static_cast<float>(top) - static_cast<float>(y.first)};
}

}  // namespace tare
