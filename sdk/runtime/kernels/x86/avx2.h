#ifndef TARE_SDK_RUNTIME_KERNELS_X86_AVX2_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_AVX2_H_

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sdk/runtime/kernels/x86/method.h"

// Marks functions one by one. With -mavx2, the linker could pick an AVX2 copy of an inline function
// for code that runs on any CPU. A source file includes either this header or vnni.h.
#define TARE_SIMD __attribute__((target("avx2")))

namespace tare::x86 {

// AVX2 multiplies int16, and adds two products at once. Its product of bytes would saturate.
struct Avx2 {
  // Unsigned, so that sums wrap around.
  using Ints = uint32_t __attribute__((vector_size(32)));
  using Floats = __m256;
  using Staged = int16_t;
  static constexpr size_t kLanes = 8;
  static constexpr Packing kPacking{
      .pack = 2, .panel_width = 16, .channel_step = 8, .adds_128 = false};
  // The most pixels whose sums fit in registers.
  static constexpr size_t RowsOfTile(size_t vectors) { return vectors > 1 ? 6 : 8; }

  TARE_SIMD static Ints LoadWeights(const int8_t* from) { return Ints(Widened(Load(from))); }

  TARE_SIMD static Ints MultiplyAdd(Ints sums, Ints inputs, Ints weights) {
    return sums + Ints(_mm256_madd_epi16(__m256i(inputs), __m256i(weights)));
  }

  // Copies codes as MultiplyAdd takes them. This and the next may write kSpill bytes too much.
  TARE_SIMD static void Stage(const int8_t* from, size_t count, int32_t zero_point, Staged* to) {
    for (size_t i = 0; i < count; i += 16) StoreCentered(Load(from + i), zero_point, to + i);
  }

  // Makes a pack of each of `count` columns from `at` on. Only the first kLines matter.
  template <size_t kLines>
  TARE_SIMD static void Interleave(const int8_t* const (&lines)[2], size_t at, size_t count,
                                   int32_t zero_point, Staged* to) {
    for (const size_t end = at + count; at < end; at += 16, to += 32) {
      const __m128i first = Load(lines[0] + at);
      const __m128i second = Load(lines[kLines - 1] + at);
      StoreCentered(_mm_unpacklo_epi8(first, second), zero_point, to);
      StoreCentered(_mm_unpackhi_epi8(first, second), zero_point, to + 16);
    }
  }

  TARE_SIMD static Floats ToFloats(Ints sums) { return _mm256_cvtepi32_ps(__m256i(sums)); }

  struct Limits {
    TARE_SIMD explicit Limits(const AffineParams& grid)
        : zero_point(_mm256_set1_epi16(static_cast<int16_t>(grid.zero_point))),
          min(_mm256_set1_epi8(static_cast<int8_t>(grid.min))),
          max(_mm256_set1_epi8(static_cast<int8_t>(grid.max))) {}

    __m256i zero_point;
    __m256i min;
    __m256i max;
  };

  // RoundToGrid, for steps that fit int32.
  TARE_SIMD static __m256i RoundToCodes(const Floats (&steps)[4], const Limits& limits) {
    const __m256i low =
        _mm256_packs_epi32(_mm256_cvtps_epi32(steps[0]), _mm256_cvtps_epi32(steps[1]));
    const __m256i high =
        _mm256_packs_epi32(_mm256_cvtps_epi32(steps[2]), _mm256_cvtps_epi32(steps[3]));
    const __m256i codes = _mm256_packs_epi16(_mm256_adds_epi16(low, limits.zero_point),
                                             _mm256_adds_epi16(high, limits.zero_point));
    // Packing works within halves of a vector, which leaves the codes out of order.
    return _mm256_permutevar8x32_epi32(
        _mm256_min_epi8(_mm256_max_epi8(codes, limits.min), limits.max),
        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  }

  // Writes the first `count` codes of one of kParts equal parts.
  template <size_t kParts>
  TARE_SIMD static void StoreCodes(__m256i codes, size_t part, size_t count, int8_t* to) {
    __m128i rest =
        part < kParts / 2 ? _mm256_castsi256_si128(codes) : _mm256_extracti128_si256(codes, 1);
    if (kParts == 4 && part % 2 == 1) rest = _mm_unpackhi_epi64(rest, rest);
    if (kParts == 2 && count == 16) [[likely]] {
      return _mm_storeu_si128(reinterpret_cast<__m128i*>(to), rest);
    }
    if (count >= 8) {
      _mm_storel_epi64(reinterpret_cast<__m128i*>(to), rest);
      rest = _mm_unpackhi_epi64(rest, rest);
      to += 8;
    }
    uint64_t last = _mm_cvtsi128_si64(rest);
    for (size_t i = 0; i < count % 8; ++i, last >>= 8U) to[i] = static_cast<int8_t>(last);
  }

  TARE_SIMD static void StoreFloats(Floats values, size_t count, float* to) {
    if (count == kLanes) [[likely]]
      return _mm256_storeu_ps(to, values);
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    _mm256_maskstore_ps(
        to, _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int32_t>(count)), lanes), values);
  }

  static __m128i Load(const int8_t* from) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
  }

  TARE_SIMD static __m256i Widened(__m128i codes) { return _mm256_cvtepi8_epi16(codes); }

 private:
  TARE_SIMD static void StoreCentered(__m128i codes, int32_t zero_point, void* to) {
    _mm256_storeu_si256(
        static_cast<__m256i*>(to),
        _mm256_sub_epi16(Widened(codes), _mm256_set1_epi16(static_cast<int16_t>(zero_point))));
  }
};

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_AVX2_H_
