#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_PATCHES_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_PATCHES_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/kernels/words.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// To its layout, a row of the matrix is a pixel with that many channels. A pack is copied in
// pieces of `lanes` channels.
template <int lanes>
struct PatchKernel : IndependentThreads {
  static constexpr int kPack = PatchPass::kRowAlignment;

  PatchPass pass;
  Windows windows;
  PixelLayout layout;
  Divisor by_channels;
  Divisor by_window_width;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(
        thread, [&](const Place& place) { return Gather(place); },
        [&](const Place& place, const Words<int8_t, kPack>& codes) {
          Store(codes.Lanes(), ElementOf(pass.patches, place.pixel, pass.row_length, place.channel),
                0, kPack);
        });
  }

  TARE_DEVICE Words<int8_t, kPack> Gather(const Place& place) const {
    int32_t tap_row = place.channel;
    int32_t channel = by_channels.Split(tap_row);
    int32_t tap_column = by_window_width.Split(tap_row);
    Words<int8_t, lanes> pieces[kPack / lanes];
    TARE_UNROLL
    for (auto& piece : pieces) {
      piece = PieceAt(place, tap_row, tap_column, channel);
      channel += lanes;
      if (channel < pass.input.channels) continue;
      channel = 0;
      if (++tap_column < windows.columns.taps()) continue;
      tap_column = 0;
      ++tap_row;
    }
    if constexpr (lanes == kPack) {
      return pieces[0];
    } else {
      Pack<int8_t, kPack> codes;
      TARE_UNROLL
      for (int i = 0; i < kPack; ++i) codes.lane[i] = pieces[i / lanes].Lanes().lane[i % lanes];
      return Words<int8_t, kPack>::Of(codes);
    }
  }

  TARE_DEVICE Words<int8_t, lanes> PieceAt(const Place& place, int32_t tap_row, int32_t tap_column,
                                           int32_t channel) const {
    const uint32_t row = windows.rows.InputAt(place.row, tap_row);
    const uint32_t column = windows.columns.InputAt(place.column, tap_column);
    const bool is_in_window = tap_row < windows.rows.taps();
    if (is_in_window && windows.rows.Holds(row) && windows.columns.Holds(column)) {
      return LoadWords<lanes>(ElementOf(pass.codes, windows.InputPixel(place.image, row, column),
                                        pass.input.channels, channel));
    }
    return Words<int8_t, lanes>::Filled(is_in_window ? InEveryByte(pass.zero_point) : 0);
  }
};

template <typename Launch>
void Schedule(const PatchPass& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const PixelLayout layout =
      windows.OutputLayout(pass.row_length, PatchPass::kRowAlignment, kPacksAtOnce);
  WithWidestPacks<16, 4>(
      pass.input.channels,
      [&]<int lanes>() {
        launch(PatchKernel<lanes>{{},
                                  pass,
                                  windows,
                                  layout,
                                  Divisor(pass.input.channels),
                                  Divisor(pass.input.window.width.size)},
               layout.blocks());
      },
      pass.codes);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_PATCHES_H_
