#include "sdk/runtime/kernels/x86/int16_product.h"

#include "sdk/runtime/kernels/x86/avx2.h"
#include "sdk/runtime/kernels/x86/writers.h"

namespace tare::x86 {
namespace {

using Ints = Avx2::Ints;
constexpr size_t kRowGroup = Avx2::RowsOfTile(2);

template <size_t kRows>
TARE_SIMD void MultiplyGroup(const int16_t* inputs, size_t depth, const int16_t* panel,
                             int32_t* sums, size_t sums_stride) {
  Ints left[kRows] = {};
  Ints right[kRows] = {};
  const int16_t* const end = inputs + depth;
  do {
    const auto left_weights = LoadVector<Ints>(panel);
    const auto right_weights = LoadVector<Ints>(panel + 2 * Avx2::kLanes);
#pragma GCC unroll 6
    for (size_t row = 0; row < kRows; ++row) {
      const Ints pairs = LoadVector<uint32_t>(inputs + row * depth) + Ints{};
      left[row] = Avx2::MultiplyAdd(left[row], pairs, left_weights);
      right[row] = Avx2::MultiplyAdd(right[row], pairs, right_weights);
    }
    panel += 4 * Avx2::kLanes;
    inputs += 2;
  } while (inputs != end);
#pragma GCC unroll 6
  for (size_t row = 0; row < kRows; ++row) {
    auto* to = reinterpret_cast<__m256i*>(sums + row * sums_stride);
    _mm256_storeu_si256(to, __m256i(left[row]));
    _mm256_storeu_si256(to + 1, __m256i(right[row]));
  }
}

}  // namespace

void MultiplyInt16(const int16_t* inputs, size_t rows, size_t depth, const int16_t* panel,
                   int32_t* sums, size_t sums_stride) {
  static constexpr decltype(&MultiplyGroup<1>) kByRows[kRowGroup] = {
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

}  // namespace tare::x86
