#ifndef TARE_SDK_RUNTIME_KERNELS_X86_VNNI_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_VNNI_H_

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

#include "sdk/runtime/kernels/x86/method.h"

// See avx2.h.
#define TARE_SIMD __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vnni")))

namespace tare::x86 {

// AVX-512 with VNNI multiplies unsigned bytes by signed ones, and adds four products at once.
// Avx2 has the same members, and says what they do.
struct Vnni {
  using Ints = uint32_t __attribute__((vector_size(64)));
  using Floats = __m512;
  using Staged = uint8_t;
  static constexpr size_t kLanes = 16;
  static constexpr Packing kPacking{
      .pack = 4, .panel_width = 64, .channel_step = 16, .adds_128 = true};
  static constexpr size_t RowsOfTile(size_t vectors) { return vectors > 2 ? 6 : 8; }

  TARE_SIMD static Ints LoadWeights(const int8_t* from) { return Ints(_mm512_loadu_si512(from)); }

  TARE_SIMD static Ints MultiplyAdd(Ints sums, Ints inputs, Ints weights) {
    return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
  }

  TARE_SIMD static void Stage(const int8_t* from, size_t count, int32_t /*zero_point*/,
                              Staged* to) {
    size_t i = 0;
    for (; i + 64 <= count; i += 64) {
      _mm512_storeu_si512(to + i, Unsigned(_mm512_loadu_si512(from + i)));
    }
    if (i == count) return;
    _mm512_storeu_si512(to + i, Unsigned(_mm512_maskz_loadu_epi8(First(count - i), from + i)));
  }

  template <size_t kLines>
  TARE_SIMD static void Interleave(const int8_t* const (&lines)[4], size_t at, size_t count,
                                   int32_t /*zero_point*/, Staged* to) {
    const size_t end = at + count;
    for (; at + 32 < end; at += 64, to += 256) {
      __m512i line[4];
#pragma GCC unroll 4
      for (size_t y = 0; y < 4; ++y) {
        const int8_t* from = lines[y] + at;
        line[y] = y < kLines ? Unsigned(Transposed(_mm512_maskz_loadu_epi8(
                                   at + 48 < end ? ~__mmask64{0} : First(48), from)))
                             : line[0];
      }
      const __m512i low[] = {_mm512_unpacklo_epi8(line[0], line[1]),
                             _mm512_unpacklo_epi8(line[2], line[3])};
      const __m512i high[] = {_mm512_unpackhi_epi8(line[0], line[1]),
                              _mm512_unpackhi_epi8(line[2], line[3])};
      _mm512_storeu_si512(to, _mm512_unpacklo_epi16(low[0], low[1]));
      _mm512_storeu_si512(to + 64, _mm512_unpackhi_epi16(low[0], low[1]));
      _mm512_storeu_si512(to + 128, _mm512_unpacklo_epi16(high[0], high[1]));
      _mm512_storeu_si512(to + 192, _mm512_unpackhi_epi16(high[0], high[1]));
    }
    for (; at < end; at += kLanes, to += 64) {
      Ints packs{};
#pragma GCC unroll 4
      for (size_t y = 0; y < kLines; ++y) {
        const __m128i codes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(lines[y] + at));
        packs |= Ints(_mm512_cvtepu8_epi32(codes)) << (8 * y);
      }
      _mm512_storeu_si512(to, Unsigned(__m512i(packs)));
    }
  }

  TARE_SIMD static Floats ToFloats(Ints sums) { return _mm512_cvtepi32_ps(__m512i(sums)); }

  struct Limits {
    TARE_SIMD explicit Limits(const AffineParams& grid)
        : zero_point(_mm512_set1_epi16(static_cast<int16_t>(grid.zero_point))),
          min(_mm512_set1_epi8(static_cast<int8_t>(grid.min))),
          max(_mm512_set1_epi8(static_cast<int8_t>(grid.max))) {}

    __m512i zero_point;
    __m512i min;
    __m512i max;
  };

  TARE_SIMD static __m512i RoundToCodes(const Floats (&steps)[4], const Limits& limits) {
    const __m512i low =
        _mm512_packs_epi32(_mm512_cvtps_epi32(steps[0]), _mm512_cvtps_epi32(steps[1]));
    const __m512i high =
        _mm512_packs_epi32(_mm512_cvtps_epi32(steps[2]), _mm512_cvtps_epi32(steps[3]));
    const __m512i codes = _mm512_packs_epi16(_mm512_adds_epi16(low, limits.zero_point),
                                             _mm512_adds_epi16(high, limits.zero_point));
    return Transposed(_mm512_min_epi8(_mm512_max_epi8(codes, limits.min), limits.max));
  }

  template <size_t kParts>
  TARE_SIMD static void StoreCodes(__m512i codes, size_t part, size_t count, int8_t* to) {
    if constexpr (kParts == 1) {
      _mm512_mask_storeu_epi8(to, First(count), codes);
    } else if constexpr (kParts == 2) {
      const __m256i half =
          part == 0 ? _mm512_castsi512_si256(codes) : _mm512_extracti64x4_epi64(codes, 1);
      _mm256_mask_storeu_epi8(to, First(count), half);
    } else {
      const __m128i quarters[] = {
          _mm512_castsi512_si128(codes), _mm512_extracti32x4_epi32(codes, 1),
          _mm512_extracti32x4_epi32(codes, 2), _mm512_extracti32x4_epi32(codes, 3)};
      _mm_mask_storeu_epi8(to, First(count), quarters[part]);
    }
  }

  TARE_SIMD static void StoreFloats(Floats values, size_t count, float* to) {
    _mm512_mask_storeu_ps(to, First(count), values);
  }

 private:
  static __mmask64 First(size_t count) { return ~__mmask64{0} >> (64 - count); }

  TARE_SIMD static __m512i Unsigned(__m512i codes) {
    return _mm512_xor_si512(codes, _mm512_set1_epi8(INT8_MIN));
  }

  // Packing and unpacking work within quarters of a vector. This undoes the order that they leave.
  TARE_SIMD static __m512i Transposed(__m512i codes) {
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), codes);
  }
};

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_VNNI_H_
