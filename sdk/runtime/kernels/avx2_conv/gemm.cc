#include "sdk/runtime/kernels/avx2_conv/gemm.h"

#include <immintrin.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sdk/runtime/kernels/avx2_conv/avx2.h"
#include "sdk/runtime/kernels/avx2_conv/method.h"

namespace tare::avx2_conv {
namespace {

// Unsigned, so that sums wrap around.
using Sums = uint32_t __attribute__((vector_size(32)));

TARE_AVX2 __m256i LoadWeights(const int8_t* from) { return LoadWidened(from); }
TARE_AVX2 __m256i LoadWeights(const int16_t* from) { return Load(from); }

template <size_t kRows, typename Weight>
TARE_AVX2 void MultiplyGroup(const int16_t* inputs, size_t depth, const Weight* panel,
                             int32_t* sums, size_t sums_stride) {
  Sums left[kRows] = {};
  Sums right[kRows] = {};
  const int16_t* const end = inputs + depth;
  do {
    const __m256i left_weights = LoadWeights(panel);
    const __m256i right_weights = LoadWeights(panel + kLanes);
#pragma GCC unroll 6
    for (size_t row = 0; row < kRows; ++row) {
      int32_t pair = 0;
      std::memcpy(&pair, inputs + row * depth, sizeof(pair));
      const __m256i pairs = _mm256_set1_epi32(pair);
      left[row] += reinterpret_cast<Sums>(_mm256_madd_epi16(pairs, left_weights));
      right[row] += reinterpret_cast<Sums>(_mm256_madd_epi16(pairs, right_weights));
    }
    panel += 2 * kPanelWidth;
    inputs += 2;
  } while (inputs != end);
#pragma GCC unroll 6
  for (size_t row = 0; row < kRows; ++row) {
    Store(sums + row * sums_stride, reinterpret_cast<__m256i>(left[row]));
    Store(sums + row * sums_stride + kPanelWidth / 2, reinterpret_cast<__m256i>(right[row]));
  }
}

}  // namespace

template <typename Weight>
void MultiplyPanel(const int16_t* inputs, size_t rows, size_t depth, const Weight* panel,
                   int32_t* sums, size_t sums_stride) {
  static constexpr decltype(&MultiplyGroup<1, Weight>) kByRows[kRowGroup] = {
      MultiplyGroup<1>, MultiplyGroup<2>, MultiplyGroup<3>,
      MultiplyGroup<4>, MultiplyGroup<5>, MultiplyGroup<6>};
  while (rows > 0) {
    // The last two groups share their rows, because a small group is slow.
    size_t group = rows < 2 * kRowGroup ? rows / 2 : kRowGroup;
    if (rows <= kRowGroup) group = rows;
    kByRows[group - 1](inputs, depth, panel, sums, sums_stride);
    inputs += group * depth;
    sums += group * sums_stride;
    rows -= group;
  }
}

template void MultiplyPanel(const int16_t*, size_t, size_t, const int8_t*, int32_t*, size_t);
template void MultiplyPanel(const int16_t*, size_t, size_t, const int16_t*, int32_t*, size_t);

}  // namespace tare::avx2_conv
