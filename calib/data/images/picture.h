#ifndef TARE_CALIB_DATA_IMAGES_PICTURE_H_
#define TARE_CALIB_DATA_IMAGES_PICTURE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "sdk/base/errors.h"
#include "sdk/image/image.h"

namespace tare {

// A decoded image: grey or RGB, without gaps between rows.
struct Picture {
  int32_t width = 0;
  int32_t height = 0;
  int32_t channels = 0;
  std::vector<uint8_t> pixels;

  size_t stride() const { return static_cast<size_t>(width) * channels; }
  ImageView view() const { return {pixels.data(), width, height, channels, stride()}; }
};

inline constexpr int64_t kMaxPixels = int64_t{1} << 27;

// Refuses more than kMaxPixels.
Status Allocate(Picture& picture, int64_t width, int64_t height, int channels);

// Turns and mirrors the picture as an orientation of EXIF or TIFF says.
void Orient(uint64_t orientation, Picture& picture);

// The same for the orientation in an EXIF block, given from its byte order mark on. A damaged block
// says nothing.
void ApplyExif(std::span<const uint8_t> exif, Picture& picture);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGES_PICTURE_H_
