// Vector steps that both methods share.
#ifndef TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_AVX2_H_
#define TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_AVX2_H_

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

#include "sdk/runtime/kernels/avx2_conv/method.h"

// Marks functions one by one. With -mavx2, the linker could pick an AVX2 copy of
// an inline function for code that runs on any CPU.
#define TARE_AVX2 __attribute__((target("avx2")))

namespace tare::avx2_conv {

// The int16 values in a vector.
inline constexpr size_t kLanes = 16;

TARE_AVX2 inline __m256i Load(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

TARE_AVX2 inline void Store(void* to, __m256i values) {
  _mm256_storeu_si256(static_cast<__m256i*>(to), values);
}

TARE_AVX2 inline __m256i LoadWidened(const int8_t* from) {
  return _mm256_cvtepi8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
}

// Adds the bias to one pixel's sums for a panel, and applies Requantize.
class PanelWriter {
 public:
  TARE_AVX2 PanelWriter(const Layer& layer, size_t panel)
      : bias_(&layer.bias[panel * kPanelWidth]),
        multipliers_(&layer.multipliers[panel * kPanelWidth]),
        first_channel_(panel * kPanelWidth),
        channels_left_(layer.output_channels - first_channel_),
        low_(_mm256_set1_ps(static_cast<float>(layer.output.min - layer.output.zero_point))),
        high_(_mm256_set1_ps(static_cast<float>(layer.output.max - layer.output.zero_point))),
        zero_point_(_mm256_set1_epi16(static_cast<int16_t>(layer.output.zero_point))) {}

  // `left` and `right` hold eight channels each.
  TARE_AVX2 void Write(__m256i left, __m256i right, int8_t* pixel) const {
    const __m256i words =
        _mm256_add_epi16(_mm256_packs_epi32(Steps(left, 0), Steps(right, 8)), zero_point_);
    // Packing works within 128-bit halves, which leaves the channels out of order.
    const __m128i codes = _mm_shuffle_epi32(
        _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)),
        _MM_SHUFFLE(3, 1, 2, 0));
    int8_t* to = pixel + first_channel_;
    if (channels_left_ >= kPanelWidth) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to), codes);
    } else {
      WritePart(codes, to);
    }
  }

 private:
  TARE_AVX2 __m256i Steps(__m256i sums, size_t channel) const {
    const __m256 accumulators = _mm256_cvtepi32_ps(_mm256_add_epi32(sums, Load(bias_ + channel)));
    const __m256 steps = _mm256_mul_ps(accumulators, _mm256_loadu_ps(multipliers_ + channel));
    return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_max_ps(steps, low_), high_));
  }

  TARE_AVX2 void WritePart(__m128i codes, int8_t* to) const {
    if (channels_left_ >= 8) {
      _mm_storel_epi64(reinterpret_cast<__m128i*>(to), codes);
      codes = _mm_unpackhi_epi64(codes, codes);
      to += 8;
    }
    uint64_t rest = _mm_cvtsi128_si64(codes);
    for (size_t i = 0; i < channels_left_ % 8; ++i, rest >>= 8U) to[i] = static_cast<int8_t>(rest);
  }

  const int32_t* bias_;
  const float* multipliers_;
  size_t first_channel_;
  size_t channels_left_;
  __m256 low_;
  __m256 high_;
  __m256i zero_point_;
};

}  // namespace tare::avx2_conv

#endif  // TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_AVX2_H_
