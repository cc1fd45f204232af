// The bins of a histogram, for the CPU and for CUDA kernels.
#ifndef TARE_CALIB_SCHEME_OBSERVERS_BINS_H_
#define TARE_CALIB_SCHEME_OBSERVERS_BINS_H_

#include <cstdint>

namespace tare {

inline constexpr int32_t kHistogramBins = 8192;
// The bin that starts at 0.
inline constexpr int32_t kZeroBin = kHistogramBins / 2;

// The smallest power of two at which the bins cover the range.
constexpr float BinWidthFor(float min, float max) {
  // Covers every finite float.
  constexpr float kWidest = 0x1p116f;
  const float reach = -min > max ? -min : max;
  float width = 0x1p-52f;
  while (width < kWidest && reach >= width * kZeroBin) width *= 2;
  return width;
}

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_BINS_H_
