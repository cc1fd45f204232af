// Softmax and normalization. Like vectors.h, it is compiled for each instruction set.
#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_ROWS_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_ROWS_H_

#include <cstddef>
#include <numbers>
#include <type_traits>

#include "sdk/arith/row_sum.h"
#include "sdk/arith/softmax.h"
#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/simd/vectors.h"

namespace tare::simd {

// Calls visit(first, count) for the vectors of a row. The count of a whole one is a constant.
template <typename Visit>
TARE_INLINE void ForEachVectorOf(size_t length, const Visit& visit) {
  size_t first = 0;
  for (; first + kLanes <= length; first += kLanes) visit(first, kLanes);
  if (first < length) visit(first, length - first);
}

TARE_INLINE hn::Vec<Floats> LoadOr(float rest, const float* from, size_t count) {
  if (count >= kLanes) return hn::LoadU(Floats(), from);
  return hn::LoadNOr(hn::Set(Floats(), rest), Floats(), from, count);
}

// RowSum of what term(first, count) gives for each vector.
template <typename Sum, typename Term>
TARE_INLINE Sum SumOf(size_t length, const Term& term) {
  const hn::ScalableTag<Sum> wide;
  constexpr size_t kWideLanes = hn::MaxLanes(wide);
  hn::Vec<decltype(wide)> sums[kSumLanes / kWideLanes];
  for (auto& sum : sums) sum = hn::Zero(wide);
  const auto add = [&](size_t lane, hn::Vec<Floats> terms) {
    auto* to = sums + lane / kWideLanes;
    if constexpr (std::is_same_v<Sum, float>) {
      to[0] = hn::Add(to[0], terms);
    } else {
#if HWY_TARGET == HWY_SCALAR
      to[0] = hn::Add(to[0], hn::PromoteTo(wide, terms));
#else
      to[0] = hn::Add(to[0], hn::PromoteLowerTo(wide, terms));
      to[1] = hn::Add(to[1], hn::PromoteUpperTo(wide, terms));
#endif
    }
  };
  size_t first = 0;
  for (; first + kSumLanes <= length; first += kSumLanes) {
    TARE_UNROLL
    for (size_t lane = 0; lane < kSumLanes; lane += kLanes) add(lane, term(first + lane, kLanes));
  }
  TARE_UNROLL
  for (size_t lane = 0; lane < kSumLanes; lane += kLanes) {
    if (first + lane >= length) break;
    const size_t count = HWY_MIN(kLanes, length - first - lane);
    add(lane, hn::IfThenElseZero(hn::FirstN(Floats(), count), term(first + lane, count)));
  }
  for (size_t half = kSumLanes / kWideLanes / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) sums[i] = hn::Add(sums[i], sums[i + half]);
  }
  HWY_ALIGN Sum lanes[kWideLanes];
  hn::Store(sums[0], wide, lanes);
  TARE_UNROLL
  for (size_t half = kWideLanes / 2; half > 0; half /= 2) {
    TARE_UNROLL
    for (size_t lane = 0; lane < half; ++lane) lanes[lane] += lanes[lane + half];
  }
  return lanes[0];
}

// SoftmaxExp.
TARE_INLINE hn::Vec<Floats> ExpOfNegative(hn::Vec<Floats> x) {
  const auto all = [](float number) { return hn::Set(Floats(), number); };
  const auto is_small = hn::Lt(x, all(kSoftmaxFloor));
  const auto log2e = all(std::numbers::log2e_v<float>);
  const auto shifted = FusedMulAdd(x, log2e, all(kExponentRounder));
  const auto rest = FusedMulAdd(x, log2e, hn::Sub(all(kExponentRounder), shifted));
  const auto fused = [](auto a, auto b, auto c) { return FusedMulAdd(a, b, c); };
  const auto power = hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(Ints(), shifted)));
  // Twice, since a subnormal product would be slow.
  return hn::IfThenZeroElse(
      is_small, hn::Mul(PowerOfTwo(rest, fused, all), hn::IfThenZeroElse(is_small, power)));
}

// Writes the exponentials of a softmax, and returns their sum. Whether a NaN counts for the maximum
// does not matter, since it makes the sum NaN.
TARE_INLINE float Exponentiate(const float* x, size_t length, float* y) {
  const Floats d;
  constexpr float kLowest = -__builtin_inff();
  auto maximum = hn::Set(d, kLowest);
  ForEachVectorOf(length, [&](size_t first, size_t count) {
    maximum = hn::Max(maximum, LoadOr(kLowest, x + first, count));
  });
  maximum = hn::MaxOfLanes(d, maximum);
  return SumOf<float>(length, [&](size_t first, size_t count) {
    const auto exponentials = ExpOfNegative(hn::Sub(LoadOr(kLowest, x + first, count), maximum));
    StoreSome(exponentials, d, y + first, count);
    return exponentials;
  });
}

static inline HWY_FLATTEN void Softmax(const Rows& rows) {
  const Floats d;
  const size_t length = rows.length;
  for (size_t row = 0; row < rows.count; ++row) {
    float* y = rows.results + row * length;
    const auto factor = hn::Set(d, 1 / Exponentiate(rows.values + row * length, length, y));
    ForEachVectorOf(length, [&](size_t first, size_t count) {
      StoreSome(hn::Mul(LoadOr(0, y + first, count), factor), d, y + first, count);
    });
  }
}

#if HWY_HAVE_FLOAT64

static inline HWY_FLATTEN void Normalize(const Rows& rows, bool centers, float epsilon) {
  const Floats d;
  const size_t length = rows.length;
  // In binary64, equal entries have just their own value for a mean.
  const auto mean_of = [length](const auto& term) {
    return static_cast<float>(SumOf<double>(length, term) / static_cast<double>(length));
  };
  for (size_t row = 0; row < rows.count; ++row) {
    const float* x = rows.values + row * length;
    float* y = rows.results + row * length;
    const auto load = [x](size_t first, size_t count) { return LoadOr(0, x + first, count); };
    const auto mean = hn::Set(d, centers ? mean_of(load) : 0);
    const float variance = mean_of([&](size_t first, size_t count) {
      const auto centered = hn::Sub(load(first, count), mean);
      return hn::Mul(centered, centered);
    });
    const auto factor = hn::Set(d, 1 / __builtin_sqrtf(variance + epsilon));
    ForEachVectorOf(length, [&](size_t first, size_t count) {
      StoreSome(hn::Mul(hn::Sub(load(first, count), mean), factor), d, y + first, count);
    });
  }
}

#endif

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_ROWS_H_
