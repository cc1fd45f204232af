#include "calib/data/images/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tare {
namespace {

// The block is a TIFF file, whose first directory holds entries of 12 bytes.
uint64_t FindOrientation(std::span<const uint8_t> exif) {
  constexpr uint64_t kOrientationTag = 0x112;
  const auto number = [&](uint64_t offset, uint64_t size) {
    uint64_t value = 0;
    for (uint64_t i = 0; i < size && offset + size <= exif.size(); ++i) {
      value = value << 8 | exif[offset + (exif[0] == 'M' ? i : size - 1 - i)];
    }
    return value;
  };
  const uint64_t directory = number(4, 4);
  for (uint64_t i = 0; i < number(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) == kOrientationTag) return number(entry + 8, 2);
  }
  return 1;
}

}  // namespace

Status Allocate(Picture& picture, int64_t width, int64_t height, int channels) {
  if (std::max(width, height) > kMaxPixels || width * height > kMaxPixels) {
    return Unsupported(fmt::format("{}x{} pixels exceed the limit of {}; scale the image down",
                                   width, height, kMaxPixels));
  }
  picture = {static_cast<int32_t>(width), static_cast<int32_t>(height), channels,
             std::vector<uint8_t>(width * height * channels)};
  return {};
}

void ApplyExif(std::span<const uint8_t> exif, Picture& picture) {
  Orient(FindOrientation(exif), picture);
}

void Orient(uint64_t orientation, Picture& picture) {
  if (orientation < 2 || orientation > 8) return;
  const bool transpose = orientation >= 5;
  // Both are axes of the stored picture.
  const bool mirror_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

  Picture upright = picture;
  if (transpose) std::swap(upright.width, upright.height);
  const uint8_t* stored = picture.pixels.data();
  for (int32_t row = 0; row < picture.height; ++row) {
    for (int32_t column = 0; column < picture.width; ++column, stored += picture.channels) {
      size_t x = mirror_x ? picture.width - 1 - column : column;
      size_t y = mirror_y ? picture.height - 1 - row : row;
      if (transpose) std::swap(x, y);
      std::copy_n(stored, picture.channels,
                  &upright.pixels[y * upright.stride() + x * picture.channels]);
    }
  }
  picture = std::move(upright);
}

}  // namespace tare
