// The vectors of the instruction set that is being compiled for, and what Highway lacks for them.
// Everything here is static, since each instruction set has its own.
#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_VECTORS_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_VECTORS_H_

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#define TARE_INLINE static inline __attribute__((always_inline))
#define TARE_UNROLL _Pragma("GCC unroll 8")

namespace tare::simd {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::Rebind<int32_t, Floats>;
static constexpr size_t kLanes = hn::MaxLanes(Floats());

// The sums of a tile stay in registers: this many vectors for each of its rows.
static constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || kLanes == 16;
static constexpr size_t kTileVectors = kHas32Registers ? 4 : 2;
static constexpr size_t kTileWidth = kTileVectors * kLanes;

// The low bits of a sum with this are those of the nearest integer.
static constexpr float kRounder = 0x1.8p23f;

#if HWY_NATIVE_FMA

TARE_INLINE hn::Vec<Floats> FusedMulAdd(hn::Vec<Floats> a, hn::Vec<Floats> b, hn::Vec<Floats> c) {
  return hn::MulAdd(a, b, c);
}

#else

// In binary64 the product is exact. The sum is rounded to odd, so that rounding it again, to
// binary32, is as good as rounding once (Boldo and Melquiond, 2008).
template <typename D>
TARE_INLINE hn::Vec<D> MulAddToOdd(D d, hn::Vec<D> a, hn::Vec<D> b, hn::Vec<D> c) {
  const hn::RebindToUnsigned<D> bits;
  const auto product = hn::Mul(a, b);
  const auto sum = hn::Add(product, c);
  const auto share = hn::Sub(sum, product);
  const auto error = hn::Add(hn::Sub(product, hn::Sub(sum, share)), hn::Sub(c, share));
  const auto is_inexact = hn::RebindMask(bits, hn::Gt(hn::Abs(error), hn::Zero(d)));
  const auto last = hn::IfThenElseZero(is_inexact, hn::Set(bits, 1));
  const auto overshot = hn::And(hn::ShiftRight<63>(hn::BitCast(bits, hn::Xor(error, sum))), last);
  return hn::BitCast(d, hn::Or(hn::Sub(hn::BitCast(bits, sum), overshot), last));
}

TARE_INLINE hn::Vec<Floats> FusedMulAdd(hn::Vec<Floats> a, hn::Vec<Floats> b, hn::Vec<Floats> c) {
  const hn::ScalableTag<double> wide;
  const auto in_binary64 = [&](auto x, auto y, auto z) {
    return MulAddToOdd(wide, hn::PromoteTo(wide, x), hn::PromoteTo(wide, y),
                       hn::PromoteTo(wide, z));
  };
#if HWY_TARGET == HWY_SCALAR
  // Here DemoteTo would turn infinity into the largest float.
  return hn::Set(Floats(), static_cast<float>(hn::GetLane(in_binary64(a, b, c))));
#else
  const hn::Half<Floats> part;
  const auto in = [&](auto... halves) { return hn::DemoteTo(part, in_binary64(halves...)); };
  return hn::Combine(Floats(),
                     in(hn::UpperHalf(part, a), hn::UpperHalf(part, b), hn::UpperHalf(part, c)),
                     in(hn::LowerHalf(a), hn::LowerHalf(b), hn::LowerHalf(c)));
#endif
}

#endif

// A vector of sums of int16 values times int8 or int16 weights, which come in pairs.
#if HWY_TARGET == HWY_SCALAR

struct Pairs {
  int32_t first;
  int32_t second;
};

TARE_INLINE Pairs RepeatPair(const int16_t* pair) { return {pair[0], pair[1]}; }
TARE_INLINE Pairs LoadPairs(const int8_t* pairs) { return {pairs[0], pairs[1]}; }
TARE_INLINE Pairs LoadPairs(const int16_t* pairs) { return {pairs[0], pairs[1]}; }
TARE_INLINE void AddPairs(Pairs a, Pairs b, hn::Vec<Ints>& sum, hn::Vec<Ints>& /*spare*/) {
  sum = hn::Add(sum,
                hn::Add(hn::Set(Ints(), a.first * b.first), hn::Set(Ints(), a.second * b.second)));
}

#else

using Halves = hn::Repartition<int16_t, Ints>;
using Pairs = hn::Vec<Halves>;

TARE_INLINE Pairs RepeatPair(const int16_t* pair) {
  int32_t both = 0;
  hwy::CopyBytes<sizeof(both)>(pair, &both);
  return hn::BitCast(Halves(), hn::Set(Ints(), both));
}
TARE_INLINE Pairs LoadPairs(const int8_t* pairs) {
  return hn::PromoteTo(Halves(), hn::LoadU(hn::Rebind<int8_t, Halves>(), pairs));
}
TARE_INLINE Pairs LoadPairs(const int16_t* pairs) { return hn::LoadU(Halves(), pairs); }
TARE_INLINE void AddPairs(Pairs a, Pairs b, hn::Vec<Ints>& sum, hn::Vec<Ints>& spare) {
  sum = hn::ReorderWidenMulAccumulate(Ints(), a, b, sum, spare);
}

#endif

template <bool kIsWhole, typename D>
TARE_INLINE hn::Vec<D> LoadSome(D d, const hn::TFromD<D>* from, size_t count) {
  return kIsWhole ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
}

template <typename D>
TARE_INLINE void StoreSome(hn::Vec<D> values, D d, hn::TFromD<D>* to, size_t count) {
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU(values, d, to);
  hn::StoreN(values, d, to, count);
}

// sum + x * weights, for the first `count` values of x or all of them.
template <bool kIsWhole>
TARE_INLINE hn::Vec<Floats> AddProduct(const float* x, size_t count, hn::Vec<Floats> weights,
                                       hn::Vec<Floats> sum) {
  return FusedMulAdd(LoadSome<kIsWhole>(Floats(), x, count), weights, sum);
}

template <bool kIsWhole>
TARE_INLINE hn::Vec<Ints> AddProduct(const int16_t* x, size_t count, hn::Vec<Ints> weights,
                                     hn::Vec<Ints> sum) {
  const auto values = LoadSome<kIsWhole>(hn::Rebind<int16_t, Ints>(), x, count);
#if HWY_ARCH_X86
  // Pairs with a second value of 0 multiply faster than int32 does.
  const auto pairs = hn::PromoteTo(Ints(), hn::BitCast(hn::Rebind<uint16_t, Ints>(), values));
  hn::Vec<Ints> spare = sum;
  AddPairs(hn::BitCast(Halves(), pairs), hn::BitCast(Halves(), weights), sum, spare);
  return sum;
#else
  return hn::Add(sum, hn::Mul(hn::PromoteTo(Ints(), values), weights));
#endif
}

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_VECTORS_H_
