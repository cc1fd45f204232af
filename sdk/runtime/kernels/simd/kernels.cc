// BUILD compiles this once for each instruction set. It must call no inline function that other
// files have too, since the linker might keep this copy for them.
#include "sdk/runtime/kernels/simd/kernels.h"

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "sdk/runtime/kernels/simd/finish.h"
#include "sdk/runtime/kernels/simd/registers.h"
#include "sdk/runtime/kernels/simd/rows.h"
#include "sdk/runtime/kernels/simd/vectors.h"

namespace tare::simd {
namespace {

// As many as leave registers for the operands. On Arm, each sum of pairs takes two.
constexpr size_t kFloatRows = HWY_ARCH_ARM_V7 ? 4 : HWY_ARCH_ARM_A64 ? 5 : 6;
constexpr size_t kIntegerRows = HWY_ARCH_ARM ? 3 : 6;
constexpr size_t kDepthwiseRows = 4;

template <typename Sum, size_t kRows>
struct Tile {
  HWY_ALIGN Sum sums[kRows * kTileWidth];
};

// Calls run.template operator()<rows, vectors>(place) for tiles that cover the output. The last
// tile of rows steps back, and computes some of them again.
template <size_t kRows, typename Run>
HWY_INLINE void ForEachTile(size_t rows, size_t columns, const Run& run) {
  const auto with_rows = [&]<size_t kHeight>(size_t row) {
    for (size_t column = 0; column < columns; column += kTileWidth) {
      const Place place{row, kHeight, column, HWY_MIN(kTileWidth, columns - column)};
      if constexpr (kTileVectors == 4) {
        if (place.columns > 3 * kLanes) {
          run.template operator()<kHeight, 4>(place);
          continue;
        }
        if (place.columns > 2 * kLanes) {
          run.template operator()<kHeight, 3>(place);
          continue;
        }
      }
      place.columns > kLanes ? run.template operator()<kHeight, 2>(place)
                             : run.template operator()<kHeight, 1>(place);
    }
  };
  for (size_t row = 0; row < rows;) {
    if (rows < kRows || row + 1 == rows) {
      with_rows.template operator()<1>(row++);
    } else {
      with_rows.template operator()<kRows>(HWY_MIN(row, rows - kRows));
      row += kRows;
    }
  }
}

// Without a tile, the sums go straight to the output.
template <size_t kRows, size_t kVectors, bool kIsWhole>
HWY_NOINLINE HWY_FLATTEN void SumFloats(const Product& product, const Place& place, float* tile) {
  const size_t a_stride = product.a_stride;
  const size_t b_stride = product.b_stride;
  const size_t last_count = place.columns - (kVectors - 1) * kLanes;
  const float* a = static_cast<const float*>(product.a) + place.row * a_stride;
  const float* b = static_cast<const float*>(product.b) + place.column;
  Registers<Floats, kRows, kVectors> registers;
  for (const float* const end = a + product.depth; a != end; ++a, b += b_stride) {
    registers.ForEach([&](hn::Vec<Floats>& sum, size_t row, size_t vector) {
      const auto weights = vector + 1 < kVectors
                               ? hn::LoadU(Floats(), b + vector * kLanes)
                               : LoadSome<kIsWhole>(Floats(), b + vector * kLanes, last_count);
      sum = FusedMulAdd(hn::Set(Floats(), a[row * a_stride]), weights, sum);
    });
  }
  if (tile != nullptr) return registers.Store(tile);
  const size_t stride = product.finish.stride;
  float* to = static_cast<float*>(product.finish.output) + place.row * stride + place.column;
  registers.ForEach([&](hn::Vec<Floats>& sum, size_t row, size_t vector) {
    hn::StoreU(hn::Add(sum, hn::Zero(Floats())), Floats(), to + row * stride + vector * kLanes);
  });
}

void MultiplyFloats(const Product& product) {
  const auto run = [&]<size_t kRows, size_t kVectors>(const Place& place) {
    const bool is_whole = place.columns % kLanes == 0;
    if (is_whole && product.finish.bias == nullptr)
      return SumFloats<kRows, kVectors, true>(product, place, nullptr);
    Tile<float, kRows> tile;
    if (kRows > 1 || is_whole) {
      SumFloats<kRows, kVectors, true>(product, place, tile.sums);
    } else {
      SumFloats<1, kVectors, false>(product, place, tile.sums);
    }
    Write(tile.sums, product.finish, place);
  };
  ForEachTile<kFloatRows>(product.rows, product.columns, run);
}

// For `count` pairs from `first` on. The sums wrap around. Returns whether they are in the output
// already, and not in `tile`.
template <size_t kRows, size_t kVectors>
HWY_NOINLINE HWY_FLATTEN bool SumPairs(const Product& product, const Place& place, size_t first,
                                       size_t count, int32_t* tile) {
  const size_t a_stride = product.a_stride;
  const size_t b_stride = product.b_stride;
  auto registers = MultiplyPairs<kRows, kVectors>(
      static_cast<const int16_t*>(product.a) + place.row * a_stride + 2 * first, a_stride,
      static_cast<const int8_t*>(product.b) + first * b_stride + 2 * place.column, b_stride, count);
  if (WriteIfUsual(registers.sums, product.finish, place)) return true;
  registers.Store(tile);
  return false;
}

// Sums that may pass int32, as 65536 * high + low.
class LongSums {
 public:
  LongSums(const Finish& finish, const Place& place) : place_(place) {
    ForEachVector([&](size_t at) {
      const size_t column = place.column + at % kTileWidth;
      hn::Store(hn::LoadU(Ints(), finish.offsets + column), Ints(), low_.sums + at);
      hn::Store(hn::LoadU(Ints(), finish.high_offsets + column), Ints(), high_.sums + at);
    });
  }

  HWY_NOINLINE void Add(const int32_t* part) {
    ForEachVector([&](size_t at) {
      const auto sum = hn::Add(hn::Load(Ints(), low_.sums + at), hn::Load(Ints(), part + at));
      const auto high = hn::Add(hn::Load(Ints(), high_.sums + at), hn::ShiftRight<16>(sum));
      hn::Store(high, Ints(), high_.sums + at);
      hn::Store(hn::And(sum, hn::Set(Ints(), 0xFFFF)), Ints(), low_.sums + at);
    });
  }

  // Both parts are exact as floats, so only their sum rounds.
  HWY_NOINLINE void WriteAll(const Finish& finish) const {
    Tile<float, kIntegerRows> tile;
    ForEachVector([&](size_t at) {
      const auto high = hn::ConvertTo(Floats(), hn::Load(Ints(), high_.sums + at));
      const auto low = hn::ConvertTo(Floats(), hn::Load(Ints(), low_.sums + at));
      hn::Store(hn::Add(hn::Mul(high, hn::Set(Floats(), 65536)), low), Floats(), tile.sums + at);
    });
    Write(tile.sums, finish, place_);
  }

 private:
  template <typename Visit>
  void ForEachVector(const Visit& visit) const {
    for (size_t row = 0; row < place_.rows; ++row) {
      for (size_t column = 0; column < place_.columns; column += kLanes)
        visit(row * kTileWidth + column);
    }
  }

  Place place_;
  Tile<int32_t, kIntegerRows> low_;
  Tile<int32_t, kIntegerRows> high_;
};

HWY_NOINLINE void MultiplyTile(const Product& product, const Place& place,
                               decltype(&SumPairs<1, 1>) sum_pairs) {
  const size_t pairs = (product.depth + 1) / 2;
  Tile<int32_t, kIntegerRows> tile;
  if (product.finish.high_offsets == nullptr) {
    if (!sum_pairs(product, place, 0, pairs, tile.sums)) Write(tile.sums, product.finish, place);
    return;
  }
  LongSums sums(product.finish, place);
  for (size_t first = 0; first < pairs; first += kPairsPerCarry) {
    sum_pairs(product, place, first, HWY_MIN(kPairsPerCarry, pairs - first), tile.sums);
    sums.Add(tile.sums);
  }
  sums.WriteAll(product.finish);
}

void MultiplyIntegers(const Product& product) {
  ForEachTile<kIntegerRows>(product.rows, product.columns,
                            [&]<size_t kRows, size_t kVectors>(const Place& place) {
                              MultiplyTile(product, place, SumPairs<kRows, kVectors>);
                            });
}

#if HWY_ARCH_X86
// One instruction multiplies a pair of values, so two taps cost little more than one.
template <size_t kRows, size_t kVectors>
HWY_INLINE void AddTwoTaps(const Tap* taps, const Place& place, const int32_t* weights,
                           size_t weight_stride, Registers<Ints, kRows, kVectors>& registers) {
  const auto pairs_at = [&](size_t vector) {
    const int32_t* first = weights + vector * kLanes;
    const auto second = hn::ShiftLeft<16>(hn::LoadU(Ints(), first + weight_stride));
    return hn::OddEven(hn::BitCast(Halves(), second),
                       hn::BitCast(Halves(), hn::LoadU(Ints(), first)));
  };
  registers.ForEach([&](hn::Vec<Ints>& sum, size_t row, size_t vector) {
    const auto load = [&](const Tap& tap) {
      const auto* x = static_cast<const int16_t*>(tap.first) + (place.row + row) * tap.step;
      return hn::LoadU(Halves(), x + place.column + vector / 2 * 2 * kLanes);
    };
    const Pairs x = vector % 2 == 0
                        ? hn::InterleaveWholeLower(Halves(), load(taps[0]), load(taps[1]))
                        : hn::InterleaveWholeUpper(Halves(), load(taps[0]), load(taps[1]));
    hn::Vec<Ints> spare = sum;
    AddPairs(x, pairs_at(vector), sum, spare);
  });
}
#endif

// Returns what SumPairs does.
template <typename Value, typename Sum, size_t kRows, size_t kVectors, bool kIsWhole>
HWY_NOINLINE HWY_FLATTEN bool SumTaps(const Depthwise& layer, const Place& place, Sum* tile) {
  using D = hn::Rebind<Sum, Floats>;
  const size_t weight_stride = Padded(layer.channels);
  const size_t count = place.columns;
  const Sum* weights = static_cast<const Sum*>(layer.weights) + place.column;
  Registers<D, kRows, kVectors> registers;
  const Tap* tap = layer.taps;
  const Tap* const end = tap + layer.tap_count;
#if HWY_ARCH_X86
  if constexpr (std::is_same_v<Sum, int32_t> && kVectors % 2 == 0) {
    for (; end - tap >= 2; tap += 2, weights += 2 * weight_stride)
      AddTwoTaps(tap, place, weights, weight_stride, registers);
  }
#endif
  for (; tap != end; ++tap, weights += weight_stride) {
    const size_t step = tap->step;
    const Value* x = static_cast<const Value*>(tap->first) + place.row * step + place.column;
    registers.ForEach([&](hn::Vec<D>& sum, size_t row, size_t vector) {
      sum = AddProduct<kIsWhole>(x + row * step + vector * kLanes, count,
                                 hn::LoadU(D(), weights + vector * kLanes), sum);
    });
  }
  if constexpr (std::is_same_v<Sum, int32_t>) {
    if (WriteIfUsual(registers.sums, layer.finish, place)) return true;
  }
  registers.Store(tile);
  return false;
}

template <typename Value, typename Sum>
void Filter(const Depthwise& layer) {
  const auto run = [&]<size_t kRows, size_t kVectors>(const Place& place) {
    Tile<Sum, kRows> tile;
    // A vector that is not whole goes alone, which spares most shapes of tile a second form.
    if (place.columns % kLanes == 0) {
      if (SumTaps<Value, Sum, kRows, kVectors, true>(layer, place, tile.sums)) return;
    } else {
      constexpr size_t kWhole = (kVectors - 1) * kLanes;
      if constexpr (kWhole > 0)
        SumTaps<Value, Sum, kRows, kVectors - 1, true>(layer, place, tile.sums);
      const Place rest{place.row, kRows, place.column + kWhole, place.columns - kWhole};
      SumTaps<Value, Sum, kRows, 1, false>(layer, rest, tile.sums + kWhole);
    }
    Write(tile.sums, layer.finish, place);
  };
  ForEachTile<kDepthwiseRows>(layer.pixels, layer.channels, run);
}

}  // namespace

constinit const Kernels TARE_SIMD_KERNELS = {
    Padded(kTileWidth),
    MultiplyFloats,
    MultiplyIntegers,
    Filter<float, float>,
    Filter<int16_t, int32_t>,
    Softmax,
#if HWY_HAVE_FLOAT64
    Normalize,
#endif
};

}  // namespace tare::simd
