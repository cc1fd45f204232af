// The innermost loops of the direct method. Include an instruction set first.
#ifndef TARE_SDK_RUNTIME_KERNELS_X86_TILES_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_TILES_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "sdk/runtime/kernels/x86/method.h"
#include "sdk/runtime/kernels/x86/writers.h"

namespace tare::x86 {

// Staged inputs, as some output pixels read them. Distances are in bytes.
struct Windows {
  const std::byte* staged;
  // Where each pixel's window starts.
  std::span<const size_t> corners;
  size_t first_pixel;
  size_t run_stride;
  size_t pack_stride;
};

// A dense layer gives all of its channels the same pack, and a depthwise layer each its own.
template <typename Isa, bool kDepthwise>
TARE_SIMD typename Isa::Ints LoadPacks(const std::byte* from, size_t vector) {
  using Ints = typename Isa::Ints;
  if constexpr (kDepthwise) return LoadVector<Ints>(from + vector * sizeof(Ints));
  return LoadVector<uint32_t>(from) + Ints{};
}

// Of the pack that is `at` bytes into each window, and one pack of weights for each channel.
template <typename Isa, bool kDepthwise, size_t kRows, size_t kVectors>
TARE_SIMD void AddProducts(const std::byte* const (&corners)[kRows], size_t at, const int8_t* from,
                           typename Isa::Ints (&sums)[kRows][kVectors]) {
  typename Isa::Ints weights[kVectors];
#pragma GCC unroll 4
  for (size_t v = 0; v < kVectors; ++v)
    weights[v] = Isa::LoadWeights(from + v * Isa::kLanes * Isa::kPacking.pack);
#pragma GCC unroll 8
  for (size_t row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) {
      sums[row][v] = Isa::MultiplyAdd(sums[row][v],
                                      LoadPacks<Isa, kDepthwise>(corners[row] + at, v), weights[v]);
    }
  }
}

// Computes the pixels from `first` to `end`, kRows at a time, with their sums in registers.
template <typename Isa, bool kDepthwise, template <typename, size_t> class Writer, size_t kVectors,
          size_t kRows>
[[gnu::noinline, gnu::flatten]] TARE_SIMD void MultiplyTiles(const Windows& windows, size_t first,
                                                             size_t end, const Destination& to) {
  using Ints = typename Isa::Ints;
  constexpr size_t kVectorWeights = Isa::kLanes * Isa::kPacking.pack;
  const Writer<Isa, kVectors> writer(to);
  const int8_t* const panel = to.layer.WeightsOf(to.panel);
  const size_t pack_stride = kDepthwise ? windows.pack_stride : sizeof(uint32_t);
  const size_t run_length = to.layer.run_packs * pack_stride;
  const size_t run_stride = windows.run_stride;
  const int8_t* const panel_end = panel + to.layer.bytes_per_channel * kVectors * Isa::kLanes;
  for (; first < end; first += kRows) {
    const std::byte* corners[kRows];
    Ints sums[kRows][kVectors];
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
      corners[row] = windows.staged + windows.corners.data()[first + row];
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) sums[row][v] = writer.Start(v);
    }
    // One loop for all runs: given two, GCC moves the sums out of their registers between them.
    const int8_t* from = panel;
    size_t at = 0;
    size_t run_end = run_length;
    if constexpr (kRows == 1 && !kDepthwise) {
      // A matrix times a vector. So little is done for a pack that counting it would show.
      constexpr size_t kPacks = 4;
      for (; at + kPacks * pack_stride < run_end; at += kPacks * pack_stride) {
#pragma GCC unroll 4
        for (size_t i = 0; i < kPacks; ++i, from += kVectors * kVectorWeights) {
          AddProducts<Isa, false>(corners, at + i * pack_stride, from, sums);
        }
      }
    }
    do {
      AddProducts<Isa, kDepthwise>(corners, at, from, sums);
      from += kVectors * kVectorWeights;
      at += pack_stride;
      if (at == run_end) {
        run_end += run_stride;
        at = run_end - run_length;
      }
    } while (from != panel_end);
    writer.Write(sums, windows.first_pixel + first);
  }
}

// Covers the pixels from `first` on with tiles of at most kRows.
template <typename Isa, bool kDepthwise, template <typename, size_t> class Writer, size_t kVectors,
          size_t kRows = kDepthwise ? 4 : Isa::RowsOfTile(kVectors)>
void MultiplyRows(const Windows& windows, size_t first, const Destination& to) {
  const size_t rows = windows.corners.size() - first;
  size_t tiles = rows / kRows;
  // A tile of one row waits for its own results, so the last two tiles share their rows.
  if (kRows > 3 && tiles > 0 && rows % kRows == 1) --tiles;
  const size_t end = first + tiles * kRows;
  if (tiles > 0) MultiplyTiles<Isa, kDepthwise, Writer, kVectors, kRows>(windows, first, end, to);
  if constexpr (kRows > 1) {
    if (end == windows.corners.size()) return;
    MultiplyRows<Isa, kDepthwise, Writer, kVectors, (kRows > 4 ? 4 : kRows - 1)>(windows, end, to);
  }
}

template <typename Isa, bool kDepthwise, template <typename, size_t> class Writer,
          size_t kVectors = Isa::kPacking.panel_width / Isa::kLanes>
void MultiplyPanel(const Windows& windows, const Destination& to) {
  if constexpr (kVectors > 1) {
    const size_t width = to.layer.padded_channels - to.first_channel();
    if (width < kVectors * Isa::kLanes)
      return MultiplyPanel<Isa, kDepthwise, Writer, kVectors - 1>(windows, to);
  }
  MultiplyRows<Isa, kDepthwise, Writer, kVectors>(windows, 0, to);
}

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_TILES_H_
