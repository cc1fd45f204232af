// Like kernels.cc, this is compiled once for each instruction set, and shares no inline function.
#include "sdk/runtime/kernels/simd/attention.h"

#include "sdk/arith/attention.h"
#include "sdk/runtime/kernels/simd/registers.h"
#include "sdk/runtime/kernels/simd/rows.h"
#include "sdk/runtime/kernels/simd/vectors.h"

namespace tare::simd {
namespace {

static_assert(kKeyBlock % kTileWidth == 0);

// Quantizes the row whose vectors load(first, count) gives, and returns its scale. `codes` is
// padded to whole vectors.
template <typename Load>
HWY_INLINE float QuantizeRow(size_t length, float limit, int16_t* codes, const Load& load) {
  // As integers, magnitudes keep their order, and NaN is the largest on every CPU.
  auto top = hn::BitCast(Ints(), hn::Set(Floats(), kSmallestRange));
  ForEachVectorOf(length, [&](size_t first, size_t count) {
    const auto bits = hn::BitCast(Ints(), load(first, count));
    top = hn::Max(top, hn::And(bits, hn::Set(Ints(), INT32_MAX)));
  });
  const float range = hn::GetLane(hn::BitCast(Floats(), hn::MaxOfLanes(Ints(), top)));
  const bool is_finite = range < __builtin_inff();
  const auto rate = hn::Set(Floats(), limit / range);
  const auto rounder = hn::Set(Floats(), kRounder);
  const hn::Rebind<int16_t, Ints> halves;
  ForEachVectorOf(length, [&](size_t first, size_t count) {
    const auto sum = is_finite ? hn::Add(hn::Mul(load(first, count), rate), rounder) : rounder;
    const auto whole = hn::Sub(hn::BitCast(Ints(), sum), hn::BitCast(Ints(), rounder));
    hn::StoreU(hn::DemoteTo(halves, whole), halves, codes + first);
  });
  return range / limit;
}

// An odd number of codes is followed by a 0.
HWY_NOINLINE HWY_FLATTEN float QuantizeHead(const float* x, size_t size, float limit,
                                            int16_t* codes) {
  codes[size] = 0;
  return QuantizeRow(size, limit, codes,
                     [x](size_t first, size_t count) { return LoadOr(0, x + first, count); });
}

size_t PairsOf(size_t count) { return (count + 1) / 2; }
size_t ValueStride(const KeysAndValues& head) {
  return 2 * ((head.value_size + kMostLanes - 1) / kMostLanes * kMostLanes);
}
int16_t* KeyAt(const KeysAndValues& head, size_t position) {
  const size_t place = position % kKeyBlock;
  return head.keys + 2 * ((position - place) * PairsOf(head.key_size) + place);
}

using HeadCodes = int16_t[kMaxHeadSize + kMostLanes];

void Append(const KeysAndValues& head, size_t position, const float* key, const float* value) {
  HeadCodes codes;
  head.key_scales[position] = QuantizeHead(key, head.key_size, kKeyLimit, codes);
  int16_t* keys = KeyAt(head, position);
  for (size_t pair = 0; pair < PairsOf(head.key_size); ++pair)
    hwy::CopyBytes<2 * sizeof(int16_t)>(codes + 2 * pair, keys + 2 * kKeyBlock * pair);
  head.value_scales[position] = QuantizeHead(value, head.value_size, kValueLimit, codes);
  int8_t* values = head.values + position / 2 * ValueStride(head) + position % 2;
  for (size_t i = 0; i < head.value_size; ++i) values[2 * i] = static_cast<int8_t>(codes[i]);
}

// Apart from its callers, whose other vectors would push the sums out of the registers.
template <size_t kRows, size_t kVectors, typename Code>
HWY_NOINLINE HWY_FLATTEN void SumTile(const int16_t* a, size_t a_stride, const Code* b,
                                      size_t b_stride, size_t pairs, int32_t* sums) {
  // For a few queries the keys come from memory, and a hardware prefetcher stops at each page.
  constexpr size_t kBytesAhead = kRows < kMostQueries ? 4096 : 0;
  MultiplyPairs<kRows, kVectors, kBytesAhead, /*kIsPinned=*/true>(a, a_stride, b, b_stride, pairs)
      .Store(sums);
}

template <size_t kRows>
HWY_NOINLINE void Score(const QueryTile& tile, const Query* queries) {
  const KeysAndValues head = tile.head;
  HeadCodes codes[kRows];
  float factors[kRows];
  for (size_t row = 0; row < kRows; ++row) {
    factors[row] =
        QuantizeHead(queries[row].values, head.key_size, kKeyLimit, codes[row]) * tile.scale;
  }
  float* const scores = tile.scores;
  const size_t stride = tile.stride;
  HWY_ALIGN int32_t sums[kRows * kTileWidth];
  for (size_t first = 0; first < queries[kRows - 1].keys; first += kTileWidth) {
    SumTile<kRows, kTileVectors>(codes[0], sizeof codes[0] / sizeof(int16_t), KeyAt(head, first),
                                 2 * kKeyBlock, PairsOf(head.key_size), sums);
    for (size_t key = 0; key < kTileWidth; key += kLanes) {
      const auto scales = hn::LoadU(Floats(), head.key_scales + first + key);
      const auto masks = hn::LoadU(Floats(), head.masks + first + key);
      TARE_UNROLL
      for (size_t row = 0; row < kRows; ++row) {
        const auto sum = hn::ConvertTo(Floats(), hn::Load(Ints(), sums + row * kTileWidth + key));
        const auto score = hn::Mul(hn::Mul(sum, scales), hn::Set(Floats(), factors[row]));
        hn::StoreU(hn::Add(score, masks), Floats(), scores + row * stride + first + key);
      }
    }
  }
}

// Turns a query's scores into quantized weights for so many keys, and returns their scale.
HWY_NOINLINE HWY_FLATTEN float Weigh(const QueryTile& tile, const Query& query, float* scores,
                                     size_t keys, int16_t* weights) {
  for (size_t key = 0; query.bias != nullptr && key < query.keys; ++key)
    scores[key] += query.bias[HWY_MIN(query.keys - 1 - key, tile.distances - 1)];
  const auto factor = hn::Set(Floats(), 1 / Exponentiate(scores, query.keys, scores));
  const float* scales = tile.head.value_scales;
  const float scale =
      QuantizeRow(query.keys, kAttentionWeightLimit, weights, [&](size_t first, size_t count) {
        return hn::Mul(hn::Mul(LoadOr(0, scores + first, count), factor),
                       LoadOr(0, scales + first, count));
      });
  for (size_t key = query.keys; key < keys; ++key) weights[key] = 0;
  return scale;
}

// The sums may pass int32, and so are kept as 65536 * high + low. Only their total rounds.
template <size_t kRows, size_t kVectors>
HWY_NOINLINE void Mix(const QueryTile& tile, const Query* queries, const float* scales,
                      size_t column) {
  static_assert(kVectors == 1 || kVectors == kTileVectors);
  const size_t pairs = PairsOf(queries[kRows - 1].keys);
  const size_t stride = ValueStride(tile.head);
  HWY_ALIGN int32_t sums[kRows * kTileWidth];
  HWY_ALIGN int32_t highs[kRows * kTileWidth] = {};
  HWY_ALIGN int32_t lows[kRows * kTileWidth] = {};
  for (size_t first = 0; first < pairs; first += kPairsPerCarry) {
    SumTile<kRows, kVectors>(tile.weights + 2 * first, tile.stride,
                             tile.head.values + first * stride + 2 * column, stride,
                             HWY_MIN(kPairsPerCarry, pairs - first), sums);
    const auto add = [](hn::Vec<Ints> part, int32_t* to) {
      hn::Store(hn::Add(hn::Load(Ints(), to), part), Ints(), to);
    };
    for (size_t at = 0; at < kRows * kTileWidth; at += kTileWidth / kVectors) {
      const auto sum = hn::Load(Ints(), sums + at);
      add(hn::ShiftRight<16>(sum), highs + at);
      add(hn::And(sum, hn::Set(Ints(), 0xFFFF)), lows + at);
    }
  }
  for (size_t at = 0; at < kRows * kTileWidth; at += kTileWidth / kVectors) {
    const auto high = hn::ConvertTo(Floats(), hn::Load(Ints(), highs + at));
    const auto low = hn::ConvertTo(Floats(), hn::Load(Ints(), lows + at));
    const auto total = hn::Add(hn::Mul(high, hn::Set(Floats(), 65536)), low);
    const size_t row = at / kTileWidth;
    const size_t first = column + at % kTileWidth;
    StoreSome(hn::Mul(total, hn::Set(Floats(), scales[row])), Floats(), queries[row].result + first,
              tile.head.value_size - first);
  }
}

template <size_t kRows>
void AttendRows(const QueryTile& tile, const Query* queries) {
  Score<kRows>(tile, queries);
  float scales[kRows];
  for (size_t row = 0; row < kRows; ++row) {
    scales[row] = Weigh(tile, queries[row], tile.scores + row * tile.stride,
                        2 * PairsOf(queries[kRows - 1].keys), tile.weights + row * tile.stride);
  }
  size_t column = 0;
  for (; column + kTileWidth <= tile.head.value_size; column += kTileWidth)
    Mix<kRows, kTileVectors>(tile, queries, scales, column);
  for (; column < tile.head.value_size; column += kLanes)
    Mix<kRows, 1>(tile, queries, scales, column);
}

void Attend(const QueryTile& tile) {
  // On Arm, each sum of pairs takes two registers.
  if constexpr (!HWY_ARCH_ARM) {
    if (tile.count == kMostQueries) return AttendRows<kMostQueries>(tile, tile.queries);
  }
  size_t row = 0;
  for (; row + 3 <= tile.count; row += 3) AttendRows<3>(tile, tile.queries + row);
  for (; row < tile.count; ++row) AttendRows<1>(tile, tile.queries + row);
}

}  // namespace

constinit const AttentionKernel TARE_ATTENTION_KERNEL = {Append, Attend};

}  // namespace tare::simd
