#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_FLOAT_DEPTHWISE_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_FLOAT_DEPTHWISE_H_

#include <cmath>
#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// A thread takes a strip of neighbouring outputs, which share the cost of loading weights.
template <int lanes>
struct FloatDepthwiseKernel : IndependentThreads {
  static constexpr int kStrip = 4;
  using Floats = Pack<float, lanes>;

  FloatDepthwisePass pass;
  Windows windows;
  // Its columns are strips.
  PixelLayout layout;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(thread, [&](Place place) {
      place.column *= kStrip;
      Floats sums[kStrip] = {};
      for (int32_t row = 0; row < windows.rows.taps(); ++row) {
        TARE_KEEP_LOOP
        for (int32_t column = 0; column < windows.columns.taps(); ++column)
          AddTap(place, row, column, sums);
      }
      Write(place, sums);
    });
  }

  TARE_DEVICE void AddTap(const Place& place, int32_t tap_row, int32_t tap_column,
                          Floats (&sums)[kStrip]) const {
    const int32_t channels = pass.input.channels;
    const int32_t tap = tap_row * windows.columns.taps() + tap_column;
    const Floats weights =
        LoadWords<lanes>(ElementOf(pass.weights, tap, channels, place.channel)).Lanes();
    const uint32_t row = windows.rows.InputAt(place.row, tap_row);
    TARE_UNROLL
    for (int p = 0; p < kStrip; ++p) {
      const uint32_t column = windows.columns.InputAt(place.column + p, tap_column);
      const uint32_t offset =
          windows.InputPixel(place.image, row, column) * channels + place.channel;
      const bool inside = windows.rows.Holds(row) & windows.columns.Holds(column);
      const Floats values = LoadOr<lanes>(pass.values, offset, inside, 0).Lanes();
      TARE_UNROLL
      for (int i = 0; i < lanes; ++i)
        sums[p].lane[i] = std::fma(values.lane[i], weights.lane[i], sums[p].lane[i]);
    }
  }

  TARE_DEVICE void Write(const Place& place, Floats (&sums)[kStrip]) const {
    const Floats bias = LoadWords<lanes>(pass.bias + place.channel).Lanes();
    TARE_UNROLL
    for (int p = 0; p < kStrip; ++p) {
      if (!windows.columns.HasOutput(place.column + p)) return;
      TARE_UNROLL
      for (int i = 0; i < lanes; ++i)
        sums[p].lane[i] = Clamp(sums[p].lane[i] + bias.lane[i], pass.bounds);
      const uint32_t pixel = windows.OutputPixel(place.image, place.row, place.column + p);
      StoreWhole(sums[p], ElementOf(pass.results, pixel, pass.input.channels, place.channel));
    }
  }
};

template <typename Launch>
void Schedule(const FloatDepthwisePass& pass, float* /*scratch*/, Launch& launch) {
  const Windows windows(pass.input);
  const auto launch_with = [&]<int lanes>() {
    using Kernel = FloatDepthwiseKernel<lanes>;
    const PixelLayout layout(windows.images, windows.rows.outputs(),
                             DivideUp(windows.columns.outputs(), Kernel::kStrip),
                             pass.input.channels, lanes);
    launch(Kernel{{}, pass, windows, layout}, layout.blocks());
  };
  WithWidestPacks<kLanes>(pass.input.channels, launch_with, pass.values, pass.weights, pass.bias,
                          pass.results);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_FLOAT_DEPTHWISE_H_
