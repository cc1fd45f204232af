#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_MAX_POOL_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_MAX_POOL_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

struct MaxPoolKernel : IndependentThreads {
  static constexpr int kPack = kLanesOf<int8_t>;
  static constexpr int32_t kLastTap = MaxPoolPass::kMostTaps - 1;

  MaxPoolPass pass;
  Windows windows;
  PixelLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int32_t channels = pass.input.channels;
    layout.ForEach(thread, [&](const Place& place) {
      // The code, and in the lowest byte how early its tap is, so that one maximum finds both.
      int32_t best[kPack];
      TARE_UNROLL
      for (int32_t& each : best) each = INT8_MIN * (kLastTap + 1);
      windows.ForEachTap(place, [&](int32_t tap, int32_t pixel) {
        if (pixel == Windows::kPadding) return;
        const auto codes =
            Load<kPack>(PixelOf(pass.codes, pixel, channels), place.channel, channels);
        TARE_UNROLL
        for (int i = 0; i < kPack; ++i) {
          const int32_t key = codes.lane[i] * (kLastTap + 1) + (~tap & kLastTap);
          best[i] = key > best[i] ? key : best[i];
        }
      });
      Pack<int8_t, kPack> largest;
      Pack<uint8_t, kPack> winners;
      TARE_UNROLL
      for (int i = 0; i < kPack; ++i) {
        largest.lane[i] = static_cast<int8_t>(best[i] >> 8);
        winners.lane[i] = static_cast<uint8_t>(~best[i]);
      }
      Store(largest, PixelOf(pass.largest, place.pixel, channels), place.channel, channels);
      if (pass.winners == nullptr) return;
      Store(winners, PixelOf(pass.winners, place.pixel, channels), place.channel, channels);
    });
  }
};

template <typename Launch>
void Schedule(const MaxPoolPass& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const PixelLayout layout = windows.OutputLayout(pass.input.channels, MaxPoolKernel::kPack);
  launch(MaxPoolKernel{{}, pass, windows, layout}, layout.blocks());
}

// Each input gathers from the windows that it won, so that sums need no atomics and have one order.
template <typename Gradient>
struct MaxPoolGradientKernel : IndependentThreads {
  static constexpr int kPack = kLanesOf<Gradient>;

  MaxPoolGradientPass<Gradient> pass;
  Windows windows;
  PixelLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    const int32_t channels = pass.input.channels;
    layout.ForEach(thread, [&](const Place& place) {
      float sums[kPack] = {};
      windows.ForEachReader(place, [&](int32_t tap, int32_t pixel) {
        const auto winners =
            Load<kPack>(PixelOf(pass.winners, pixel, channels), place.channel, channels);
        const auto gradient =
            Load<kPack>(PixelOf(pass.gradient, pixel, channels), place.channel, channels);
        TARE_UNROLL
        for (int i = 0; i < kPack; ++i) {
          if (winners.lane[i] == tap) sums[i] += static_cast<float>(gradient.lane[i]);
        }
      });
      Pack<Gradient, kPack> rounded;
      TARE_UNROLL
      for (int i = 0; i < kPack; ++i) rounded.lane[i] = static_cast<Gradient>(sums[i]);
      Store(rounded, PixelOf(pass.input_gradient, place.pixel, channels), place.channel, channels);
    });
  }
};

template <typename Gradient, typename Launch>
void Schedule(const MaxPoolGradientPass<Gradient>& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const PixelLayout layout = windows.InputLayout(kLanesOf<Gradient>);
  launch(MaxPoolGradientKernel<Gradient>{{}, pass, windows, layout}, layout.blocks());
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_MAX_POOL_H_
