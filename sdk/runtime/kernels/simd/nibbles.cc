// Like kernels.cc, this is compiled once for each instruction set, and shares no inline function.
#include "sdk/runtime/kernels/simd/nibbles.h"

#include "sdk/runtime/kernels/simd/vectors.h"

namespace tare::simd {
namespace {

#if HWY_TARGET == HWY_SCALAR

void MultiplyNibbles(const NibbleProduct& product) {
  const int8_t* x = product.values;
  for (size_t row = 0; row < product.rows; ++row) {
    const uint8_t* nibbles = product.nibbles;
    int32_t total = 0;
    for (size_t block = 0; block < product.blocks; ++block) {
      const int32_t byte = product.block_bytes[block];
      int32_t sum =
          -(byte & ((1 << product.bits) - 1)) * product.value_sums[row * product.blocks + block];
      for (size_t run = 0; run < product.block_size; run += kNibbleRun, x += kNibbleRun) {
        for (size_t i = 0; i < 4; ++i, ++nibbles)
          sum += (*nibbles & 15) * x[i] + (*nibbles >> 4) * x[i + 4];
      }
      total += (byte >> product.bits) * sum;
    }
    product.sums[row] = total;
  }
}

#else

using Bytes = hn::Repartition<uint8_t, Ints>;
using Values = hn::Repartition<int8_t, Ints>;
using Sums = hn::Vec<Ints>;

// `small` is from 0 to 32767, and `other` within int16.
HWY_INLINE Sums MulHalves(Sums small, Sums other) {
#if HWY_ARCH_X86
  return hn::WidenMulPairwiseAdd(Ints(), hn::BitCast(Halves(), small),
                                 hn::BitCast(Halves(), other));
#else
  return hn::Mul(small, other);
#endif
}

// For each lane, the sum of one block's products. Add takes four of them.
#if HWY_TARGET == HWY_AVX3_DL || defined(__ARM_FEATURE_DOTPROD)
struct BlockSum {
  Sums sum = hn::Zero(Ints());

  HWY_INLINE void Add(hn::Vec<Bytes> weights, hn::Vec<Values> x) {
#if HWY_ARCH_X86
    sum = hn::SumOfMulQuadAccumulate(Ints(), weights, x, sum);
#else
    sum.raw = vdotq_s32(sum.raw, vreinterpretq_s8_u8(weights.raw), x.raw);
#endif
  }
  HWY_INLINE Sums Times(Sums multipliers) const { return hn::Mul(sum, multipliers); }
};
#elif HWY_ARCH_ARM
struct BlockSum {
  int16x8_t low = vdupq_n_s16(0);
  int16x8_t high = vdupq_n_s16(0);

  HWY_INLINE void Add(hn::Vec<Bytes> weights, hn::Vec<Values> x) {
    const int8x16_t all = vreinterpretq_s8_u8(weights.raw);
    low = vmlal_s8(low, vget_low_s8(all), vget_low_s8(x.raw));
    high = vmlal_s8(high, vget_high_s8(all), vget_low_s8(x.raw));
  }
  HWY_INLINE Sums Times(Sums multipliers) const {
    const auto in_pairs = [](int16x8_t v) { return vpadd_s16(vget_low_s16(v), vget_high_s16(v)); };
    return hn::Mul(Sums(vpaddlq_s16(vcombine_s16(in_pairs(low), in_pairs(high)))), multipliers);
  }
};
#else
struct BlockSum {
  hn::Vec<Halves> pairs = hn::Zero(Halves());

  HWY_INLINE void Add(hn::Vec<Bytes> weights, hn::Vec<Values> x) {
    pairs = hn::Add(pairs, hn::SatWidenMulPairwiseAdd(Halves(), weights, x));
  }
  HWY_INLINE Sums Times(Sums multipliers) const {
    const Sums twice = hn::Or(multipliers, hn::ShiftLeft<16>(multipliers));
    return hn::WidenMulPairwiseAdd(Ints(), pairs, hn::BitCast(Halves(), twice));
  }
};
#endif

HWY_INLINE hn::Vec<Values> RepeatFour(const int8_t* values) {
  int32_t four = 0;
  hwy::CopyBytes<sizeof(four)>(values, &four);
  return hn::BitCast(Values(), hn::Set(Ints(), four));
}

// A block size that is known here, and not 0, unrolls the inner loop.
template <size_t kRows, size_t kBlockSize>
void MultiplyRows(const NibbleProduct& product, size_t first_row) {
  // A hardware prefetcher alone does not keep a single row busy.
  constexpr size_t kBytesAhead = 4096;
  const size_t blocks = product.blocks;
  const size_t block_size = kBlockSize != 0 ? kBlockSize : product.block_size;
  const size_t depth = blocks * block_size;
  const int8_t* x = product.values + first_row * depth;
  const int32_t* value_sums = product.value_sums + first_row * blocks;
  const uint8_t* nibbles = product.nibbles;
  const auto low_nibble = hn::Set(Bytes(), 15);
  const Sums low_bits = hn::Set(Ints(), (1 << product.bits) - 1);
  Sums totals[kRows];
  for (Sums& total : totals) total = hn::Zero(Ints());
  for (size_t block = 0; block < blocks; ++block) {
    if (kRows == 1) __builtin_prefetch(product.block_bytes + block * kLanes + kBytesAhead / 8);
    BlockSum sums[kRows];
    for (size_t run = 0; run < block_size; run += kNibbleRun, x += kNibbleRun) {
      if (kRows == 1) __builtin_prefetch(nibbles + kBytesAhead);
      const auto both = hn::LoadU(Bytes(), nibbles);
      nibbles += 4 * kLanes;
      const auto low = hn::And(both, low_nibble);
      const auto high = hn::ShiftRight<4>(both);
      TARE_UNROLL for (size_t row = 0; row < kRows; ++row) {
        sums[row].Add(low, RepeatFour(x + row * depth));
        sums[row].Add(high, RepeatFour(x + row * depth + 4));
      }
    }
    const Sums bytes = hn::PromoteTo(
        Ints(), hn::LoadU(hn::Rebind<uint8_t, Ints>(), product.block_bytes + block * kLanes));
    const Sums multipliers = hn::ShiftRightSame(bytes, product.bits);
    const Sums zeros = MulHalves(multipliers, hn::And(bytes, low_bits));
    TARE_UNROLL for (size_t row = 0; row < kRows; ++row) {
      const Sums excess = MulHalves(zeros, hn::Set(Ints(), value_sums[row * blocks + block]));
      totals[row] = hn::Add(totals[row], hn::Sub(sums[row].Times(multipliers), excess));
    }
  }
  TARE_UNROLL for (size_t row = 0; row < kRows; ++row) {
    hn::StoreU(totals[row], Ints(), product.sums + (first_row + row) * kLanes);
  }
}

template <size_t kBlockSize>
void MultiplyTiles(const NibbleProduct& product) {
  constexpr size_t kTileRows = kHas32Registers ? 8 : HWY_ARCH_ARM ? 3 : 4;
  size_t row = 0;
  for (; row + kTileRows <= product.rows; row += kTileRows)
    MultiplyRows<kTileRows, kBlockSize>(product, row);
  for (; row < product.rows; ++row) MultiplyRows<1, kBlockSize>(product, row);
}

void MultiplyNibbles(const NibbleProduct& product) {
  product.block_size == kLongestBlock ? MultiplyTiles<kLongestBlock>(product)
                                      : MultiplyTiles<0>(product);
}

#endif

}  // namespace

constinit const NibbleKernel TARE_NIBBLE_KERNEL = {kLanes, MultiplyNibbles};

}  // namespace tare::simd
