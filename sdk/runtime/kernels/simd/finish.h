// From a tile of sums to the output. Like vectors.h, it is compiled for each instruction set.
#ifndef TARE_SDK_RUNTIME_KERNELS_SIMD_FINISH_H_
#define TARE_SDK_RUNTIME_KERNELS_SIMD_FINISH_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sdk/runtime/kernels/simd/kernels.h"
#include "sdk/runtime/kernels/simd/vectors.h"

namespace tare::simd {
// NOLINTNEXTLINE(google-build-namespaces): each instruction set has its own.
namespace {

// The part of the output that a tile of sums is for. The tile's rows are kTileWidth apart.
struct Place {
  size_t row;
  size_t rows;
  size_t column;
  size_t columns;
};

// From one vector of columns' sums to real numbers.
template <typename Sum>
class Scaler {
 public:
  using Sums = hn::Rebind<Sum, Floats>;

  HWY_INLINE Scaler(const Finish& finish, size_t column)
      : input_scale_(hn::Set(Floats(), finish.input_scale)),
        bias_(finish.bias != nullptr ? hn::LoadU(Floats(), finish.bias + column)
                                     : hn::Zero(Floats())),
        scales_(finish.weight_scales != nullptr ? hn::LoadU(Floats(), finish.weight_scales + column)
                                                : input_scale_),
        offsets_(kIsFloat ? hn::Zero(Ints()) : hn::LoadU(Ints(), finish.offsets + column)) {}

  template <bool kScales>
  HWY_INLINE hn::Vec<Floats> RealOf(const Sum* sums) const {
    return RealOf<kScales>(hn::Load(Sums(), sums));
  }

  template <bool kScales>
  HWY_INLINE hn::Vec<Floats> RealOf(hn::Vec<Sums> sums) const {
    hn::Vec<Floats> sum;
    if constexpr (kIsFloat) {
      sum = sums;
    } else {
      sum = hn::ConvertTo(Floats(), hn::Add(sums, offsets_));
    }
    return hn::Add(kScales ? hn::Mul(hn::Mul(sum, input_scale_), scales_) : sum, bias_);
  }

 private:
  static constexpr bool kIsFloat = std::is_same_v<Sum, float>;

  hn::Vec<Floats> input_scale_;
  hn::Vec<Floats> bias_;
  hn::Vec<Floats> scales_;
  hn::Vec<Ints> offsets_;
};

// Applies Quantize.
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const Finish& finish)
      : rate_(hn::Set(Floats(), finish.rate)),
        low_(hn::Set(Floats(), finish.bounds.min)),
        high_(hn::Set(Floats(), finish.bounds.max)),
        zero_point_(finish.zero_point) {}

  HWY_INLINE hn::Vec<Ints> operator()(hn::Vec<Floats> real) const {
    constexpr int32_t kRounderBits = 0x4B400000;
    return hn::Add(Shifted(real), hn::Set(Ints(), zero_point_ - kRounderBits));
  }

#if HWY_TARGET != HWY_SCALAR
  HWY_INLINE Pairs operator()(hn::Vec<Floats> left, hn::Vec<Floats> right) const {
    const auto centered = hn::ConcatEven(Halves(), hn::BitCast(Halves(), Shifted(right)),
                                         hn::BitCast(Halves(), Shifted(left)));
    return hn::Add(centered, hn::Set(Halves(), static_cast<int16_t>(zero_point_)));
  }
#endif

 private:
  HWY_INLINE hn::Vec<Ints> Shifted(hn::Vec<Floats> real) const {
    const auto steps = hn::Min(hn::Max(hn::Mul(real, rate_), low_), high_);
    return hn::BitCast(Ints(), hn::Add(steps, hn::Set(Floats(), kRounder)));
  }

  hn::Vec<Floats> rate_;
  hn::Vec<Floats> low_;
  hn::Vec<Floats> high_;
  int32_t zero_point_;
};

// Calls write(sums, to) for each row of a tile, at one of its columns.
template <typename Out, typename Sum, typename Write>
HWY_INLINE void ForEachRow(const Sum* sums, const Finish& finish, const Place& place, size_t first,
                           const Write& write) {
  const size_t stride = finish.stride;
  Out* to = static_cast<Out*>(finish.output) + place.row * stride + place.column + first;
  const Sum* const end = sums + first + place.rows * kTileWidth;
  for (sums += first; sums != end; sums += kTileWidth, to += stride) write(sums, to);
}

// Applies Clamp.
template <bool kScales, typename Sum>
HWY_INLINE void WriteFloats(const Sum* sums, const Finish& finish, const Place& place) {
  const auto low = hn::Set(Floats(), finish.bounds.min);
  const auto high = hn::Set(Floats(), finish.bounds.max);
  for (size_t first = 0; first < place.columns; first += kLanes) {
    const Scaler<Sum> scaler(finish, place.column + first);
    const size_t count = place.columns - first;
    ForEachRow<float>(sums, finish, place, first, [&](const Sum* from, float* to) {
      auto y = scaler.template RealOf<kScales>(from);
      y = hn::IfThenElse(hn::Lt(y, low), low, y);
      StoreSome(hn::IfThenElse(hn::Gt(y, high), high, y), Floats(), to, count);
    });
  }
}

template <typename Code, typename Sum>
HWY_INLINE void WriteCodes(const Sum* sums, const Finish& finish, const Place& place) {
  const Rounder round(finish);
  for (size_t first = 0; first < place.columns; first += kLanes) {
    const Scaler<Sum> scaler(finish, place.column + first);
    const size_t count = place.columns - first;
    ForEachRow<Code>(sums, finish, place, first, [&](const Sum* from, Code* to) {
      const hn::Rebind<Code, Ints> narrow;
      const auto codes = round(scaler.template RealOf<true>(from));
      StoreSome(hn::DemoteTo(narrow, codes), narrow, to, count);
    });
  }
}

// The usual tile of a 16-bit model goes to the output straight from its registers, where many
// steps can overlap. Returns false for any other.
template <size_t kRows, size_t kVectors>
HWY_INLINE bool WriteIfUsual([[maybe_unused]] const hn::Vec<Ints> (&sums)[kRows][kVectors],
                             [[maybe_unused]] const Finish& finish,
                             [[maybe_unused]] const Place& place) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kVectors % 2 == 0) {
    if (finish.type != ElementType::kInt16 || finish.high_offsets != nullptr ||
        place.columns != kVectors * kLanes)
      return false;
    const Rounder round(finish);
    const size_t stride = finish.stride;
    int16_t* to = static_cast<int16_t*>(finish.output) + place.row * stride + place.column;
    TARE_UNROLL
    for (size_t vector = 0; vector < kVectors; vector += 2) {
      const Scaler<int32_t> left(finish, place.column + vector * kLanes);
      const Scaler<int32_t> right(finish, place.column + (vector + 1) * kLanes);
      TARE_UNROLL
      for (size_t row = 0; row < kRows; ++row) {
        const auto codes =
            round(left.RealOf<true>(sums[row][vector]), right.RealOf<true>(sums[row][vector + 1]));
        hn::StoreU(codes, Halves(), to + row * stride + vector * kLanes);
      }
    }
    return true;
  }
#endif
  return false;
}

// One copy serves every shape of tile.
template <typename Sum>
HWY_NOINLINE HWY_FLATTEN void Write(const Sum* sums, const Finish& finish, const Place& place) {
  if constexpr (std::is_same_v<Sum, float>) {
    if (finish.weight_scales == nullptr) return WriteFloats<false>(sums, finish, place);
  }
  if (finish.type == ElementType::kFloat32) return WriteFloats<true>(sums, finish, place);
  if (finish.type == ElementType::kInt16) return WriteCodes<int16_t>(sums, finish, place);
  WriteCodes<int8_t>(sums, finish, place);
}

}  // namespace

}  // namespace tare::simd

#endif  // TARE_SDK_RUNTIME_KERNELS_SIMD_FINISH_H_
