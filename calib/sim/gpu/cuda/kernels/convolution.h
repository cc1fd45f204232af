#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_CONVOLUTION_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_CONVOLUTION_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/kernels/packs.h"
#include "calib/sim/gpu/cuda/kernels/windows.h"
#include "calib/sim/gpu/cuda/kernels/words.h"
#include "calib/sim/gpu/cuda/passes.h"
#include "sdk/arith/requantize.h"

namespace tare::cuda {

// What a word of the input holds, and so how the weights that multiply it are arranged.
enum class Products : uint8_t {
  // One channel, for one filter.
  kSingle,
  // Four channels, each for a filter of its own.
  kDepthwise,
  // Four channels of a group, for four of its filters.
  kGrouped,
};

// A thread takes a strip of neighbouring outputs, which share the cost of loading weights. If the
// window's `width` and `stride` are given, they also share the inputs on which their windows
// overlap.
template <Products products, int width = 0, int stride = 1>
struct ConvolutionKernel : IndependentThreads {
  // The fastest on an H100.
  static constexpr int kStrip = stride > 1 ? 2
                                           : (products == Products::kGrouped && width > 0 ? 7 : 4);
  static constexpr int kPack = products == Products::kSingle ? 1 : 4;
  static constexpr int kChannelsAtOnce = products == Products::kGrouped ? 4 : 1;
  static constexpr int kTapsAtOnce = width > 0 ? width : 1;
  static constexpr int kSpan = (kStrip - 1) * stride + kTapsAtOnce;
  static constexpr int kResidentBlocks = 3;
  using Sums = Pack<int32_t, kPack>;

  ConvolutionPass pass;
  Windows windows;
  // Its columns are strips.
  PixelLayout layout;
  Divisor by_filters_of_group;
  int32_t channels_of_group;

  TARE_DEVICE void Run(int /*phase*/, Thread thread, Shared& /*shared*/) const {
    layout.ForEach(thread, [&](Place place) {
      place.column *= kStrip;
      Sums sums[kStrip] = {};
      TARE_KEEP_LOOP
      for (int32_t tap = 0; tap < (width > 0 ? 1 : windows.columns.taps()); ++tap)
        AddColumns(place, tap, sums);
      Write(place, sums);
    });
  }

  // Adds kTapsAtOnce columns of the window.
  TARE_DEVICE void AddColumns(const Place& place, int32_t first_tap, Sums (&sums)[kStrip]) const {
    const int32_t first_channel = by_filters_of_group.Quotient(place.channel) * channels_of_group;
    const int32_t depth = products == Products::kDepthwise ? 1 : channels_of_group;
    uint32_t columns[kSpan];
    TARE_UNROLL
    for (int i = 0; i < kSpan; ++i) {
      columns[i] = width > 0 ? windows.columns.InputAt(place.column, 0) + i
                             : windows.columns.InputAt(place.column + i, first_tap);
    }
    TARE_KEEP_LOOP
    for (int32_t tap_row = 0; tap_row < windows.rows.taps(); ++tap_row) {
      const uint32_t row = windows.rows.InputAt(place.row, tap_row);
      TARE_KEEP_LOOP
      for (int32_t channel = 0; channel < depth; channel += kChannelsAtOnce) {
        uint32_t codes[kSpan];
        TARE_UNROLL
        for (int i = 0; i < kSpan; ++i)
          codes[i] = CodesAt(place.image, row, columns[i], first_channel + channel);
        TARE_UNROLL
        for (int t = 0; t < kTapsAtOnce; ++t) {
          const int32_t tap = tap_row * windows.columns.taps() + first_tap + t;
          const Pack<uint32_t, kPack> filters = FiltersAt(tap * depth + channel, place.channel);
          TARE_UNROLL
          for (int i = 0; i < kStrip * kPack; ++i) {
            int32_t& sum = sums[i / kPack].lane[i % kPack];
            sum = AddProducts(codes[i / kPack * stride + t], filters.lane[i % kPack], sum);
          }
        }
      }
    }
  }

  TARE_DEVICE uint32_t CodesAt(int32_t image, uint32_t row, uint32_t column,
                               int32_t channel) const {
    const bool inside = windows.rows.Holds(row) & windows.columns.Holds(column);
    const uint32_t offset = windows.InputPixel(image, row, column) * pass.input.channels + channel;
    return LoadOr<kPack>(pass.codes, offset, inside, InEveryByte(pass.zero_point)).word[0];
  }

  // A word for each filter, with 0 for the channels that it does not read.
  TARE_DEVICE Pack<uint32_t, kPack> FiltersAt(int32_t first_row, int32_t filter) const {
    const auto row = [&](int channel) {
      return LoadWords<kPack>(ElementOf(pass.weights, first_row + channel, pass.filters, filter))
          .word[0];
    };
    const uint32_t first = row(0);
    if constexpr (products == Products::kSingle) {
      return {{first}};
    } else if constexpr (products == Products::kDepthwise) {
      return {{first & 0xff, first & 0xff00, first & 0xff0000, first & 0xff000000}};
    } else {
      // Transposes four channels of four filters.
      const uint32_t second = row(1);
      const uint32_t third = row(2);
      const uint32_t fourth = row(3);
      const uint32_t pairs[] = {PickBytes(first, second, 0x5140), PickBytes(third, fourth, 0x5140),
                                PickBytes(first, second, 0x7362), PickBytes(third, fourth, 0x7362)};
      return {{PickBytes(pairs[0], pairs[1], 0x5410), PickBytes(pairs[0], pairs[1], 0x7632),
               PickBytes(pairs[2], pairs[3], 0x5410), PickBytes(pairs[2], pairs[3], 0x7632)}};
    }
  }

  TARE_DEVICE void Write(const Place& place, const Sums (&sums)[kStrip]) const {
    const auto bias = LoadWords<kPack>(pass.bias + place.channel).Lanes();
    const auto multipliers = LoadWords<kPack>(pass.multipliers + place.channel).Lanes();
    TARE_UNROLL
    for (int i = 0; i < kStrip; ++i) {
      if (place.column + i >= windows.columns.outputs()) return;
      Pack<int8_t, kPack> codes;
      TARE_UNROLL
      for (int f = 0; f < kPack; ++f) {
        codes.lane[f] = static_cast<int8_t>(
            Requantize(sums[i].lane[f] + bias.lane[f], multipliers.lane[f], pass.grid));
      }
      const uint32_t pixel = windows.OutputPixel(place.image, place.row, place.column + i);
      StoreWhole(sums[i], ElementOf(pass.sums, pixel, pass.filters, place.channel));
      StoreWhole(codes, ElementOf(pass.results, pixel, pass.filters, place.channel));
    }
  }
};

template <typename Launch>
void Schedule(const ConvolutionPass& pass, float* /*scratch*/, Launch& launch) {
  const int32_t filters = pass.filters / pass.groups;
  const int32_t channels = pass.input.channels / pass.groups;
  const auto launch_with = [&]<Products products, int width = 0, int stride = 1>() {
    using Kernel = ConvolutionKernel<products, width, stride>;
    const Windows windows(pass.input);
    const PixelLayout layout(windows.images, windows.rows.outputs(),
                             DivideUp(windows.columns.outputs(), Kernel::kStrip), pass.filters,
                             Kernel::kPack);
    launch(Kernel{{}, pass, windows, layout, Divisor(filters), channels}, layout.blocks());
  };
  const auto launch_for_window = [&]<Products products>() {
    const WindowAxis& axis = pass.input.window.width;
    const auto is = [&](int width, int stride) {
      return axis.size == width && axis.stride == stride && axis.dilation == 1;
    };
    if (is(3, 1)) return launch_with.template operator()<products, 3, 1>();
    if (is(3, 2)) return launch_with.template operator()<products, 3, 2>();
    if (is(5, 1)) return launch_with.template operator()<products, 5, 1>();
    launch_with.template operator()<products>();
  };
  const bool whole = HasWholePacks<4>(pass.filters, pass.codes, pass.weights, pass.bias,
                                      pass.multipliers, pass.sums, pass.results);
  if (whole && filters == 1 && channels == 1) {
    launch_for_window.template operator()<Products::kDepthwise>();
  } else if (whole && filters % 4 == 0 && channels % 4 == 0) {
    launch_for_window.template operator()<Products::kGrouped>();
  } else {
    launch_with.template operator()<Products::kSingle>();
  }
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_CONVOLUTION_H_
