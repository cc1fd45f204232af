// The ways from sums to the output. Include an instruction set first.
#ifndef TARE_SDK_RUNTIME_KERNELS_X86_WRITERS_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_WRITERS_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sdk/runtime/kernels/x86/method.h"

namespace tare::x86 {

// Static, since it is compiled for each instruction set.
template <typename Vector>
static TARE_SIMD Vector LoadVector(const void* from) {
  Vector values;
  std::memcpy(&values, from, sizeof(values));
  return values;
}

// One panel of the output.
struct Destination {
  const Layer& layer;
  const Images& images;
  size_t panel;

  size_t first_channel() const { return panel * layer.panel_width; }
  size_t channels() const {
    return std::min(layer.panel_width, layer.output_channels - first_channel());
  }
};

// Applies Requantize.
template <typename Isa, size_t kVectors>
class CodeWriter {
 public:
  using Ints = typename Isa::Ints;
  using Floats = typename Isa::Floats;

  TARE_SIMD explicit CodeWriter(const Destination& to)
      : limits_(to.layer.output),
        start_(&to.layer.start[to.first_channel()]),
        multipliers_(&to.layer.multipliers[to.first_channel()]),
        output_(static_cast<int8_t*>(to.images.output) + to.first_channel()),
        stride_(to.layer.output_channels),
        channels_(to.channels()) {}

  TARE_SIMD Ints Start(size_t vector) const {
    return LoadVector<Ints>(start_ + vector * Isa::kLanes);
  }

  // The rows are pixels that follow each other.
  template <size_t kRows>
  TARE_SIMD void Write(const Ints (&sums)[kRows][kVectors], size_t pixel) const {
    // Four vectors of sums make one of codes.
    constexpr size_t kSlots = std::bit_ceil(kVectors);
    constexpr size_t kTogether = 4 / kSlots;
    Floats multipliers[kVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v)
      multipliers[v] = LoadVector<Floats>(multipliers_ + v * Isa::kLanes);
    int8_t* to = output_ + pixel * stride_;
#pragma GCC unroll 8
    for (size_t first = 0; first < kRows; first += kTogether) {
      Floats steps[4];
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const size_t v = std::min(i % kSlots, kVectors - 1);
        steps[i] = Isa::ToFloats(sums[std::min(first + i / kSlots, kRows - 1)][v]) * multipliers[v];
      }
      const auto codes = Isa::RoundToCodes(steps, limits_);
#pragma GCC unroll 4
      for (size_t part = 0; part < kTogether; ++part) {
        if (first + part >= kRows) break;
        Isa::template StoreCodes<kTogether>(codes, part, channels_, to);
        to += stride_;
      }
    }
  }

 private:
  typename Isa::Limits limits_;
  const int32_t* start_;
  const float* multipliers_;
  int8_t* output_;
  size_t stride_;
  size_t channels_;
};

// Takes each pixel's zero point out of the sums, and scales them.
template <typename Isa, size_t kVectors>
class FloatWriter {
 public:
  using Ints = typename Isa::Ints;
  using Floats = typename Isa::Floats;

  explicit FloatWriter(const Destination& to)
      : layer_(to.layer),
        grids_(to.images.grids),
        output_(static_cast<float*>(to.images.output)),
        first_channel_(to.first_channel()) {}

  TARE_SIMD Ints Start(size_t vector) const {
    return LoadVector<Ints>(&layer_.start[first_channel_ + vector * Isa::kLanes]);
  }

  template <size_t kRows>
  TARE_SIMD void Write(const Ints (&sums)[kRows][kVectors], size_t pixel) const {
    // Through memory: with all this inlined, GCC would store the sums at each turn of their loop.
    Ints copy[kRows][kVectors];
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) copy[row][v] = sums[row][v];
    }
    WriteRows(copy, kRows, pixel);
  }

 private:
  [[gnu::noinline]] TARE_SIMD void WriteRows(const Ints (*sums)[kVectors], size_t rows,
                                             size_t pixel) const {
    const size_t stride = layer_.output_channels;
    const Floats low = layer_.float_bounds.min - Floats{};
    const Floats high = layer_.float_bounds.max - Floats{};
    const RowGrid* const grids = grids_ + pixel;
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t channel = first_channel_ + v * Isa::kLanes;
      const size_t count = std::min(Isa::kLanes, stride - channel);
      const auto weight_sums = LoadVector<Ints>(&layer_.weight_sums[channel]);
      const auto scales = LoadVector<Floats>(&layer_.multipliers[channel]);
      const auto bias = LoadVector<Floats>(&layer_.float_bias[channel]);
      float* to = output_ + pixel * stride + channel;
      for (size_t row = 0; row < rows; ++row, to += stride) {
        const Ints centered =
            sums[row][v] - weight_sums * static_cast<uint32_t>(grids[row].zero_point);
        Floats y = Isa::ToFloats(centered) * grids[row].scale * scales + bias;
        y = low > y ? low : y;
        Isa::StoreFloats(high < y ? high : y, count, to);
      }
    }
  }

  const Layer& layer_;
  const RowGrid* grids_;
  float* output_;
  size_t first_channel_;
};

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_WRITERS_H_
