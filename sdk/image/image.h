#ifndef TARE_SDK_IMAGE_IMAGE_H_
#define TARE_SDK_IMAGE_IMAGE_H_

#include <cstddef>
#include <cstdint>

namespace tare {

// The longest side of any image, before or after scaling.
inline constexpr int32_t kMaxImageSide = 1 << 20;

// Borrowed 8-bit pixels: grey (1 channel) or interleaved RGB (3).
struct ImageView {
  const uint8_t* pixels = nullptr;
  int32_t width = 0;
  int32_t height = 0;
  int32_t channels = 0;
  // Bytes from the start of one row to the start of the next.
  size_t stride = 0;
};

// The image that a model takes.
struct ImageSize {
  int32_t width = 0;
  int32_t height = 0;
  int32_t channels = 0;
};

}  // namespace tare

#endif  // TARE_SDK_IMAGE_IMAGE_H_
