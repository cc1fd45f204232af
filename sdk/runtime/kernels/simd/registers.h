// Like vectors.h, this is compiled for each instruction set.
#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_REGISTERS_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_REGISTERS_H_

#include <cstddef>
#include <cstdint>

#include "sdk/runtime/kernels/simd/vectors.h"

namespace tare::simd {

// A tile of sums in registers, which start at 0.
template <typename D, size_t kRows, size_t kVectors>
struct Registers {
  HWY_INLINE Registers() {
    ForEach([](hn::Vec<D>& sum, size_t /*row*/, size_t /*vector*/) { sum = hn::Zero(D()); });
  }

  template <typename Visit>
  HWY_INLINE void ForEach(const Visit& visit) {
    TARE_UNROLL
    for (size_t row = 0; row < kRows; ++row) {
      TARE_UNROLL
      for (size_t vector = 0; vector < kVectors; ++vector) visit(sums[row][vector], row, vector);
    }
  }

  HWY_INLINE void Store(hn::TFromD<D>* tile) {
    ForEach([tile](hn::Vec<D>& sum, size_t row, size_t vector) {
      hn::Store(sum, D(), tile + row * kTileWidth + vector * kLanes);
    });
  }

  hn::Vec<D> sums[kRows][kVectors];
};

// The products of rows of `a` with columns of `b`, which is [pairs, columns, 2]. The sums wrap
// around. It prefetches `b` from kBytesAhead on, unless that is 0. A caller that only stores the
// sums needs `kIsPinned`, or GCC carries each twice, in two types, and spills them.
template <size_t kRows, size_t kVectors, size_t kBytesAhead = 0, bool kIsPinned = false,
          typename Code>
TARE_INLINE Registers<Ints, kRows, kVectors> MultiplyPairs(const int16_t* a, size_t a_stride,
                                                           const Code* b, size_t b_stride,
                                                           size_t pairs) {
  Registers<Ints, kRows, kVectors> sums;
  Registers<Ints, kRows, kVectors> spares;
  for (const int16_t* const end = a + 2 * pairs; a != end; a += 2, b += b_stride) {
    if constexpr (kBytesAhead > 0) {
      for (size_t line = 0; line < 2 * kVectors * kLanes * sizeof(Code); line += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(b) + kBytesAhead + line);
    }
    sums.ForEach([&](hn::Vec<Ints>& sum, size_t row, size_t vector) {
      AddPairs(RepeatPair(a + row * a_stride), LoadPairs(b + 2 * vector * kLanes), sum,
               spares.sums[row][vector]);
#if HWY_ARCH_X86
      if constexpr (kIsPinned) asm("" : "+v"(sum.raw));
#endif
    });
  }
  sums.ForEach([&](hn::Vec<Ints>& sum, size_t row, size_t vector) {
    sum = hn::RearrangeToOddPlusEven(sum, spares.sums[row][vector]);
  });
  return sums;
}

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_REGISTERS_H_
