#ifndef TARE_SDK_ARITH_SAMPLING_H_
#define TARE_SDK_ARITH_SAMPLING_H_

#include <algorithm>
#include <cstdint>

namespace tare {

// Which entries of its input's axis an operator reads, for each entry of its output's. The
// enums' values are stored in .tare files: append only.

// x[start:end:step]. Negative positions count from the end, and both are clamped to the axis.
struct SliceAxis {
  int32_t start = 0;
  int32_t end = INT32_MAX;
  // Not 0.
  int32_t step = 1;

  constexpr int64_t First(int64_t size) const {
    return std::clamp<int64_t>(start < 0 ? start + size : start, 0, step > 0 ? size : size - 1);
  }

  constexpr int64_t Count(int64_t size) const {
    if (size == 0) return 0;
    const int64_t stop = std::clamp<int64_t>(end < 0 ? end + size : end, -1, size);
    const int64_t length = step > 0 ? stop - First(size) : First(size) - stop;
    return length <= 0 ? 0 : (length - 1) / (step > 0 ? int64_t{step} : -int64_t{step}) + 1;
  }

  bool operator==(const SliceAxis&) const = default;
};

// What goes before "a b c".
enum class PadMode : uint8_t {
  kConstant,
  // c b
  kReflect,
  // b a
  kSymmetric,
  // a a
  kEdge,
  // b c
  kWrap,
};

// The entry that is repeated at `position`, which may be outside [0, size). Not for kConstant.
constexpr int64_t PadSource(PadMode mode, int64_t position, int64_t size) {
  if (position >= 0 && position < size) return position;
  if (mode == PadMode::kEdge || size == 1) return position < 0 ? 0 : size - 1;
  const int64_t mirror = 2 * size - (mode == PadMode::kReflect ? 2 : 1);
  int64_t period = mode == PadMode::kReflect ? mirror : 2 * size;
  if (mode == PadMode::kWrap) period = size;
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : mirror - phase;
}

// What a resized image has in common with the original.
enum class Coordinates : uint8_t {
  // The centre of the first pixel.
  kAsymmetric,
  // The outer edge of the first pixel.
  kHalfPixel,
  // The centres of the first pixel and of the last.
  kAlignCorners,
  // The centre of the image.
  kHalfPixelSymmetric,
};

enum class NearestRule : uint8_t { kDown, kUp, kHalfDown, kHalfUp };

// The two weights of a bilinear resize along one axis add up to this.
inline constexpr int32_t kBilinearOne = 2048;

// Two neighbours, and how far a position is from the first to the second.
struct Neighbours {
  int64_t first;
  int64_t second;
  double fraction;

  constexpr int32_t Weight() const {
    constexpr double kRounder = 0x1.8p52;
    return static_cast<int32_t>((fraction * kBilinearOne + kRounder) - kRounder);
  }

  constexpr int64_t Nearest(NearestRule rule) const {
    if (rule == NearestRule::kDown) return first;
    if (rule == NearestRule::kUp) return fraction > 0 ? second : first;
    return fraction > 0.5 || (fraction == 0.5 && rule == NearestRule::kHalfUp) ? second : first;
  }
};

struct ResizeAxis {
  Coordinates coordinates = Coordinates::kHalfPixel;
  // Output pixels to an input pixel, or 0 for the ratio of the sizes. kAlignCorners ignores it.
  float scale = 0;

  // In binary64, and dividing last, so that a position on a pixel or between two is exact.
  constexpr Neighbours Around(int64_t output, int64_t input_size, int64_t output_size) const {
    const auto i = static_cast<double>(output);
    const auto from = static_cast<double>(input_size);
    const auto to = static_cast<double>(output_size);
    const auto scaled = [&](double x) { return scale == 0 ? x * from / to : x / scale; };
    double position = scaled(i);
    if (coordinates == Coordinates::kHalfPixel) position = scaled(i + 0.5) - 0.5;
    if (coordinates == Coordinates::kAlignCorners)
      position = i * (from - 1) / std::max(to - 1, 1.0);
    if (coordinates == Coordinates::kHalfPixelSymmetric) {
      position = scaled(i - (to - 1) / 2) + (from - 1) / 2;
    }
    position = std::clamp(position, 0.0, from - 1);
    const auto first = static_cast<int64_t>(position);
    return {first, std::min(first + 1, input_size - 1), position - static_cast<double>(first)};
  }

  bool operator==(const ResizeAxis&) const = default;
};

}  // namespace tare

#endif  // TARE_SDK_ARITH_SAMPLING_H_
