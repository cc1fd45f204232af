#ifndef TARE_SDK_IMAGE_RESAMPLE_H_
#define TARE_SDK_IMAGE_RESAMPLE_H_

#include <cstddef>
#include <cstdint>

#include "sdk/image/image.h"

namespace tare {

// One axis is scaled to `scaled` pixels, of which `count` from `first` on are kept.
struct AxisScaling {
  int32_t scaled = 0;
  int32_t first = 0;
  int32_t count = 0;
};

// Both write y.count rows, `stride` bytes apart, of x.count pixels with the
// image's channels. The caller has checked all sizes.

// A triangle filter that widens as the image shrinks, with 22-bit weights. Rows
// are scaled first, and rounded to 8 bits.
void ResampleAntialiased(const ImageView& image, const AxisScaling& x, const AxisScaling& y,
                         uint8_t* pixels, size_t stride);

// A blend of the four nearest pixels, with 11-bit weights.
void ResamplePlain(const ImageView& image, const AxisScaling& x, const AxisScaling& y,
                   uint8_t* pixels, size_t stride);

}  // namespace tare

#endif  // TARE_SDK_IMAGE_RESAMPLE_H_
