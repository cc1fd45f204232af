// What a method of convolution is given. Each turns the layer into matrix
// products, with a row for each square tile of output pixels and a column for
// each output channel.
#ifndef TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_METHOD_H_
#define TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_METHOD_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sdk/arith/affine.h"
#include "sdk/arith/window.h"

namespace tare::avx2_conv {

// A panel is this many output channels, computed together.
inline constexpr size_t kPanelWidth = 16;
// The most rows whose sums for one panel fit in registers.
inline constexpr size_t kRowGroup = 6;
inline constexpr size_t kCacheLine = 64;

constexpr size_t DivideUp(size_t n, size_t divisor) { return (n + divisor - 1) / divisor; }
constexpr size_t RoundUp(size_t n, size_t step) { return DivideUp(n, step) * step; }

// Output channels are padded with zeros to whole panels.
struct Layer {
  Window2d window;
  size_t input_channels;
  size_t output_channels;
  // The weights of one output channel, padded to an even number.
  size_t depth;
  // [panel, depth / 2, kPanelWidth, 2]. Methods widen a panel just before they
  // use it: stored ready for Winograd's method, it would be 3.6 times the size.
  std::vector<int8_t> weights;
  std::vector<int32_t> bias;
  std::vector<float> multipliers;
  int32_t input_zero_point;
  AffineParams output;
};

struct Size {
  size_t height;
  size_t width;
};

struct Images {
  const int8_t* input;
  Size input_size;
  int8_t* output;
  Size output_size;
};

// One thread's task. Rows count tiles through the whole batch.
struct Block {
  size_t first_row;
  size_t rows;
  size_t first_panel;
  size_t end_panel;
};

struct Method {
  // The side of a tile, in output pixels.
  size_t tile;
  // A multiple of kCacheLine, which never falls as `rows` grows.
  size_t (*scratch_bytes)(const Layer& layer, size_t rows);
  void (*run)(const Layer& layer, const Images& images, const Block& block, std::byte* scratch);
  // Takes over when there are too few pixels to repay preparing the weights.
  const Method* for_few_pixels;
};

// Steps through a batch's tiles in order, without dividing at each.
struct TileCursor {
  TileCursor(size_t row, Size grid_size)
      : grid(grid_size),
        image(row / grid.width / grid.height),
        y(row / grid.width % grid.height),
        x(row % grid.width) {}

  void Advance() {
    if (++x < grid.width) return;
    x = 0;
    if (++y < grid.height) return;
    y = 0;
    ++image;
  }

  Size grid;
  size_t image;
  size_t y;
  size_t x;
};

}  // namespace tare::avx2_conv

#endif  // TARE_SDK_RUNTIME_KERNELS_AVX2_CONV_METHOD_H_
