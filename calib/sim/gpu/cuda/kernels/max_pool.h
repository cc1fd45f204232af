#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_MAX_POOL_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_MAX_POOL_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/kernels/words.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// Compares keys of 16 bits: a code, and below it how early its tap is. One maximum finds both.
template <int lanes>
struct MaxPoolKernel : IndependentThreads {
  using Codes = Words<int8_t, lanes>;
  static constexpr int kTapsAtOnce = 3;
  static constexpr uint32_t kLowestKeys = 0x80008000;

  MaxPoolPass pass;
  Windows windows;
  PixelLayout layout;

  // The keys of each word's even bytes, and of its odd ones.
  struct Keys {
    Words<uint32_t, Codes::kCount> even = decltype(even)::Filled(kLowestKeys);
    Words<uint32_t, Codes::kCount> odd = even;
  };

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(thread, [&](const Place& place) {
      Keys best;
      for (int32_t tap_row = 0; tap_row < windows.rows.taps(); ++tap_row) {
        if (!windows.rows.Holds(windows.rows.InputAt(place.row, tap_row))) continue;
        for (int32_t tap = 0; tap < windows.columns.taps(); tap += kTapsAtOnce) {
          Compare(place, tap_row, tap, best);
        }
      }
      Write(place, best);
    });
  }

  TARE_DEVICE void Compare(const Place& place, int32_t tap_row, int32_t tap_column,
                           Keys& best) const {
    const uint32_t row = windows.rows.InputAt(place.row, tap_row);
    Codes codes[kTapsAtOnce];
    uint32_t earliness[kTapsAtOnce];
    TARE_UNROLL
    for (int i = 0; i < kTapsAtOnce; ++i) {
      const uint32_t column = windows.columns.InputAt(place.column, tap_column + i);
      const bool counts = tap_column + i < windows.columns.taps() && windows.columns.Holds(column);
      codes[i] =
          counts
              ? LoadWords<lanes>(ElementOf(pass.codes, windows.InputPixel(place.image, row, column),
                                           pass.input.channels, place.channel))
              : Codes::Filled(InEveryByte(INT8_MIN));
      earliness[i] = counts ? ~(tap_row * windows.columns.taps() + tap_column + i) : 0;
    }
    TARE_UNROLL
    for (int i = 0; i < kTapsAtOnce; ++i) {
      TARE_UNROLL
      for (int w = 0; w < Codes::kCount; ++w) {
        const uint32_t word = codes[i].word[w];
        best.even.word[w] = LargerHalves(best.even.word[w], PickBytes(word, earliness[i], 0x2404));
        best.odd.word[w] = LargerHalves(best.odd.word[w], PickBytes(word, earliness[i], 0x3414));
      }
    }
  }

  TARE_DEVICE void Write(const Place& place, const Keys& best) const {
    Codes largest;
    Words<uint8_t, lanes> winners;
    TARE_UNROLL
    for (int w = 0; w < Codes::kCount; ++w) {
      largest.word[w] = PickBytes(best.even.word[w], best.odd.word[w], 0x7351);
      winners.word[w] = ~PickBytes(best.even.word[w], best.odd.word[w], 0x6240);
    }
    const int32_t channels = pass.input.channels;
    StoreWhole(largest, ElementOf(pass.largest, place.pixel, channels, place.channel));
    if (pass.winners == nullptr) return;
    StoreWhole(winners, ElementOf(pass.winners, place.pixel, channels, place.channel));
  }
};

template <typename Launch>
void Schedule(const MaxPoolPass& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const auto launch_with = [&]<int lanes>() {
    const PixelLayout layout = windows.OutputLayout(pass.input.channels, lanes);
    launch(MaxPoolKernel<lanes>{{}, pass, windows, layout}, layout.blocks());
  };
  WithWidestPacks<16, 4>(pass.input.channels, launch_with, pass.codes, pass.largest, pass.winners);
}

// Each input gathers from the windows that it won, so that sums need no atomics and have one order.
// A thread takes a square of inputs, which most of those windows share.
template <typename Gradient, int lanes>
struct MaxPoolGradientKernel : IndependentThreads {
  static constexpr int kSide = 2;
  static constexpr int kResidentBlocks = 3;
  using Sums = float[kSide * kSide][lanes];

  MaxPoolGradientPass<Gradient> pass;
  Windows windows;
  // Its pixels are squares.
  PixelLayout layout;

  struct Reader {
    Words<uint8_t, lanes> winners;
    Words<Gradient, lanes> gradient;
  };

  // Along one axis: neighbouring readers, and the tap that each has on each input of the square.
  struct Taps {
    int32_t readers[kSide];
    int32_t of_reader[kSide][kSide];
  };

  // The squares start where the padding does, as the windows do.
  static constexpr int32_t Overhang(const WindowAxis& axis) { return axis.pad_before % kSide; }

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(thread, [&](Place place) {
      place.row = place.row * kSide - Overhang(pass.input.window.height);
      place.column = place.column * kSide - Overhang(pass.input.window.width);
      Sums sums = {};
      const int32_t last_row = windows.rows.LastReader(place.row + kSide - 1);
      const int32_t last_column = windows.columns.LastReader(place.column + kSide - 1);
      for (int32_t row = windows.rows.FirstReader(place.row); row <= last_row; row += kSide) {
        for (int32_t column = windows.columns.FirstReader(place.column); column <= last_column;
             column += kSide) {
          AddReaders(place, TapsOf(windows.rows, place.row, row, last_row),
                     TapsOf(windows.columns, place.column, column, last_column), sums);
        }
      }
      Write(place, sums);
    });
  }

  static constexpr Taps TapsOf(const Axis& axis, int32_t input, int32_t reader, int32_t last) {
    Taps taps{};
    for (int r = 0; r < kSide; ++r) {
      // One that does not exist is read from its neighbour's place.
      taps.readers[r] = reader + r <= last ? reader + r : last;
      for (int i = 0; i < kSide; ++i) {
        taps.of_reader[r][i] = reader + r <= last ? axis.TapAt(input + i, reader + r) : Axis::kNone;
      }
    }
    return taps;
  }

  TARE_DEVICE void AddReaders(const Place& place, const Taps& rows, const Taps& columns,
                              Sums& sums) const {
    Reader readers[kSide * kSide];
    TARE_UNROLL
    for (int r = 0; r < kSide * kSide; ++r) {
      readers[r] = ReaderAt(place, rows.readers[r / kSide], columns.readers[r % kSide]);
    }
    TARE_UNROLL
    for (int r = 0; r < kSide * kSide; ++r) {
      TARE_UNROLL
      for (int p = 0; p < kSide * kSide; ++p) {
        const int32_t tap_row = rows.of_reader[r / kSide][p / kSide];
        const int32_t tap_column = columns.of_reader[r % kSide][p % kSide];
        if ((tap_row | tap_column) >= 0)
          Add(readers[r], tap_row * windows.columns.taps() + tap_column, sums[p]);
      }
    }
  }

  TARE_DEVICE Reader ReaderAt(const Place& place, int32_t row, int32_t column) const {
    const uint32_t pixel = windows.OutputPixel(place.image, row, column);
    const int32_t channels = pass.input.channels;
    return {LoadWords<lanes>(ElementOf(pass.winners, pixel, channels, place.channel)),
            LoadWords<lanes>(ElementOf(pass.gradient, pixel, channels, place.channel))};
  }

  static TARE_DEVICE void Add(const Reader& reader, int32_t tap, float (&sums)[lanes]) {
    TARE_UNROLL
    for (int i = 0; i < lanes; ++i) {
      const bool won =
          ((reader.winners.word[i / 4] ^ InEveryByte(tap)) & 0xffU << 8 * (i % 4)) == 0;
      if (won) sums[i] += reader.gradient.FloatAt(i);
    }
  }

  TARE_DEVICE void Write(const Place& place, const Sums& sums) const {
    TARE_UNROLL
    for (int p = 0; p < kSide * kSide; ++p) {
      const uint32_t row = place.row + p / kSide;
      const uint32_t column = place.column + p % kSide;
      if (!windows.rows.Holds(row) || !windows.columns.Holds(column)) continue;
      StoreWhole(Rounded<Gradient>(sums[p]),
                 ElementOf(pass.input_gradient, windows.InputPixel(place.image, row, column),
                           pass.input.channels, place.channel));
    }
  }
};

template <typename Gradient, typename Launch>
void Schedule(const MaxPoolGradientPass<Gradient>& pass, float* /*scratch*/, Launch& launch) {
  const Sliding& input = pass.input;
  const auto launch_with = [&]<int lanes>() {
    using Kernel = MaxPoolGradientKernel<Gradient, lanes>;
    const PixelLayout layout(
        input.images, DivideUp(input.height + Kernel::Overhang(input.window.height), Kernel::kSide),
        DivideUp(input.width + Kernel::Overhang(input.window.width), Kernel::kSide), input.channels,
        lanes);
    launch(Kernel{{}, pass, Windows(input), layout}, layout.blocks());
  };
  WithWidestPacks<kLanesOf<Gradient>>(input.channels, launch_with, pass.winners, pass.gradient,
                                      pass.input_gradient);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_MAX_POOL_H_
