// What the device's kernels can compute exactly. XNNPACK only asserts most of
// these; the scale solver keeps models inside them, and the loader checks.
#ifndef TARE_SDK_ARITH_LIMITS_H_
#define TARE_SDK_ARITH_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace tare {

inline constexpr size_t kMaxRank = 6;
inline constexpr size_t kMaxElements = INT32_MAX;
// Of a window, its stride and its padding, along one axis.
inline constexpr int64_t kMaxWindowExtent = 1 << 16;

// Some NEON kernels overflow on a weight of -128.
inline constexpr int32_t kMaxWeight = 127;

// The most that an int8 code can differ from its zero point.
inline constexpr int32_t kMaxCentered = 255;

// A mean or a sum adds up this many codes at most, so that the sum fits int32.
inline constexpr int64_t kMaxMeanCount = int64_t{1} << 23;

// Of a hybrid layer's rows, so that their sums fit int32. 4-bit kernels count in sixteenths.
inline constexpr int32_t kMaxHybridDepth = INT32_MAX / (128 * kMaxCentered);

// Of the magnitudes of one output channel's weights, in a hybrid layer. Each byte of a 16-bit
// input then has a sum that fits int32, and the whole sum has at most 40 bits.
inline constexpr int64_t kMaxHybridMagnitude = INT32_MAX / kMaxCentered;

// An accumulator times its multiplier stays below this. Near 2^31, AVX512-VNNI
// kernels wrap around when they add the zero point.
inline constexpr double kMaxScaledAccumulator = 0x1p30;

// The half-open interval [min, max).
struct RatioLimits {
  float min;
  float max;

  constexpr bool Contains(float ratio) const { return ratio >= min && ratio < max; }
};

// Of ProductMultiplier, for each output channel of an operator with weights.
inline constexpr RatioLimits kWeightedLimits{0x1p-32f, 0x1p8f};
// Of each input's scale over the output's.
inline constexpr RatioLimits kAddLimits{0x1p-10f, 0x1p8f};
// Of ProductMultiplier.
inline constexpr RatioLimits kMultiplyLimits{0x1p-16f, 0x1p8f};
// Of the input's scale over the output's, for reductions, average pool and bilinear resize.
inline constexpr RatioLimits kMeanLimits{0x1p-32f, 0x1p20f};

}  // namespace tare

#endif  // TARE_SDK_ARITH_LIMITS_H_
