#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_CONVOLUTION_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_CONVOLUTION_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// To its layout, a row of the matrix is a pixel with that many channels.
struct PatchKernel : IndependentThreads {
  static constexpr int kPack = PatchPass::kRowAlignment;
  using Codes = Pack<int8_t, kPack>;

  PatchPass pass;
  Windows windows;
  PixelLayout layout;
  Divisor by_channels;
  Divisor by_window_width;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(thread, [&](const Place& place) {
      Store(Gather(place), PixelOf(pass.patches, place.pixel, pass.row_length), place.channel,
            pass.row_length);
    });
  }

  TARE_DEVICE Codes Gather(const Place& place) const {
    const int32_t channels = pass.input.channels;
    const auto padding = static_cast<int8_t>(pass.zero_point);
    int32_t row = place.channel;
    int32_t channel = by_channels.Split(row);
    int32_t column = by_window_width.Split(row);
    int32_t pixel = windows.PixelAt(place, row, column);
    const auto is_in_window = [&] { return row < pass.input.window.height.size; };
    if (channels % kPack == 0 && is_in_window()) {
      if (pixel == Windows::kPadding) return Filled<kPack>(padding);
      return Load<kPack>(PixelOf(pass.codes, pixel, channels), channel, channels);
    }
    Codes codes;
    TARE_UNROLL
    for (auto& lane : codes.lane) {
      lane = 0;
      if (!is_in_window()) continue;
      lane = pixel == Windows::kPadding ? padding : PixelOf(pass.codes, pixel, channels)[channel];
      if (++channel < channels) continue;
      channel = 0;
      if (++column == pass.input.window.width.size) {
        column = 0;
        ++row;
      }
      pixel = windows.PixelAt(place, row, column);
    }
    return codes;
  }
};

template <typename Launch>
void Schedule(const PatchPass& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const PixelLayout layout = windows.OutputLayout(pass.row_length, PatchKernel::kPack);
  launch(PatchKernel{{},
                     pass,
                     windows,
                     layout,
                     Divisor(pass.input.channels),
                     Divisor(pass.input.window.width.size)},
         layout.blocks());
}

// Each filter reads the one channel with its own index.
struct DepthwiseKernel : IndependentThreads {
  ConvolutionPass pass;
  Windows windows;
  PixelLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int32_t channels = pass.filters;
    layout.ForEach(thread, [&](const Place& place) {
      Pack<int32_t> sums{};
      windows.ForEachTap(place, [&](int32_t tap, int32_t pixel) {
        const Pack<int8_t> weights =
            Load(PixelOf(pass.weights, tap, channels), place.channel, channels);
        const Pack<int8_t> codes =
            pixel == Windows::kPadding
                ? Filled<kLanes>(static_cast<int8_t>(pass.zero_point))
                : Load(PixelOf(pass.codes, pixel, channels), place.channel, channels);
        TARE_UNROLL
        for (int i = 0; i < kLanes; ++i) sums.lane[i] += codes.lane[i] * weights.lane[i];
      });
      Store(sums, PixelOf(pass.sums, place.pixel, channels), place.channel, channels);
    });
  }
};

struct GroupedKernel : IndependentThreads {
  ConvolutionPass pass;
  Windows windows;
  PixelLayout layout;
  Divisor by_filters_of_group;
  int32_t channels_of_group;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(thread, [&](const Place& place) {
      Store(Sum(place), PixelOf(pass.sums, place.pixel, pass.filters), place.channel, pass.filters);
    });
  }

  TARE_DEVICE Pack<int32_t> Sum(const Place& place) const {
    int32_t first_channels[kLanes];
    TARE_UNROLL
    for (int i = 0; i < kLanes; ++i) {
      const int32_t filter = place.channel + i < pass.filters ? place.channel + i : 0;
      first_channels[i] = by_filters_of_group.Quotient(filter) * channels_of_group;
    }
    Pack<int32_t> sums{};
    windows.ForEachTap(place, [&](int32_t tap, int32_t pixel) {
      for (int32_t channel = 0; channel < channels_of_group; ++channel) {
        const Pack<int8_t> weights =
            Load(PixelOf(pass.weights, tap * channels_of_group + channel, pass.filters),
                 place.channel, pass.filters);
        TARE_UNROLL
        for (int i = 0; i < kLanes; ++i) {
          const int32_t code =
              pixel == Windows::kPadding
                  ? pass.zero_point
                  : PixelOf(pass.codes, pixel, pass.input.channels)[first_channels[i] + channel];
          sums.lane[i] += code * weights.lane[i];
        }
      }
    });
    return sums;
  }
};

template <typename Launch>
void Schedule(const ConvolutionPass& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const PixelLayout layout = windows.OutputLayout(pass.filters, kLanes);
  if (pass.groups == pass.filters && pass.groups == pass.input.channels) {
    return launch(DepthwiseKernel{{}, pass, windows, layout}, layout.blocks());
  }
  launch(GroupedKernel{{},
                       pass,
                       windows,
                       layout,
                       Divisor(pass.filters / pass.groups),
                       pass.input.channels / pass.groups},
         layout.blocks());
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_CONVOLUTION_H_
