#ifndef TARE_SDK_RUNTIME_KERNELS_X86_METHOD_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_METHOD_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sdk/arith/affine.h"
#include "sdk/arith/hybrid.h"
#include "sdk/arith/window.h"
#include "sdk/runtime/activation.h"
#include "sdk/runtime/aligned_bytes.h"
#include "sdk/runtime/multiples.h"

namespace tare::x86 {

inline constexpr size_t kCacheLine = 64;
inline constexpr size_t kSpill = 2 * kCacheLine;

// How an instruction set takes its operands.
struct Packing {
  // This many products are added to a sum at once.
  size_t pack;
  // A panel is this many output channels, computed together. The last one may be narrower.
  size_t panel_width;
  // Output channels are padded with zeros to a multiple of this.
  size_t channel_step;
  // Whether inputs are staged as codes plus 128, and not as codes less their zero point.
  bool adds_128;
};

struct Layer {
  Window2d window;
  bool is_depthwise;
  size_t input_channels;
  size_t output_channels;
  size_t padded_channels;
  size_t panel_width;
  // A window is read in runs of packs. In a dense layer a run is one of its lines, and a pack holds
  // neighbouring values. In a depthwise layer a pack holds one channel of several lines, and a run
  // has a pack for each column. Zero weights fill what is left of a pack.
  size_t runs;
  size_t run_packs;
  // [panel, runs, run_packs, the panel's channels, pack]
  runtime::AlignedBytes weights;
  size_t bytes_per_channel;
  // What the sums start from: the bias, less what a staged zero adds.
  std::vector<int32_t> start;
  std::vector<float> multipliers;
  int32_t input_zero_point;
  AffineParams output;
  // These three are for a float output.
  std::vector<int32_t> weight_sums;
  std::vector<float> float_bias;
  Bounds float_bounds;

  size_t panels() const { return DivideUp(output_channels, panel_width); }
  const int8_t* WeightsOf(size_t panel) const {
    return reinterpret_cast<const int8_t*>(weights.get()) + panel * panel_width * bytes_per_channel;
  }
};

struct Size {
  size_t height;
  size_t width;
};

struct Images {
  size_t batch;
  const int8_t* input;
  Size input_size;
  // Floats if each pixel has a grid, and otherwise codes.
  void* output;
  Size output_size;
  const RowGrid* grids;
  // May be null.
  const runtime::Activation* activation;
};

// A method's rows count through the whole batch. These are its wishes for the blocks.
struct Rows {
  size_t count;
  // No block is longer than this, a multiple of `step`.
  size_t most;
  // Shorter blocks are wasteful.
  size_t least;
  size_t step;
};

// One thread's task.
struct Block {
  size_t first_row;
  size_t rows;
  size_t first_panel;
  size_t end_panel;
};

// Applies the activation to the block's channels of some pixels that follow each other. A method
// calls this once for each pixel that it has written.
inline void Activate(const Layer& layer, const Images& images, const Block& block,
                     size_t first_pixel, size_t pixels) {
  if (images.activation == nullptr) return;
  void* output = images.output;
  const size_t stride = layer.output_channels;
  const size_t first = block.first_panel * layer.panel_width;
  const size_t channels = std::min(stride, block.end_panel * layer.panel_width) - first;
  if (channels == stride) {
    return images.activation->Apply(output, first_pixel * stride, pixels * stride);
  }
  for (size_t pixel = first_pixel; pixel < first_pixel + pixels; ++pixel) {
    images.activation->Apply(output, pixel * stride + first, channels);
  }
}

struct Method {
  Packing packing;
  Rows (*rows)(const Layer& layer, const Images& images);
  // A multiple of kCacheLine, which never falls as `rows` grows.
  size_t (*scratch_bytes)(const Layer& layer, const Images& images, size_t rows);
  void (*run)(const Layer& layer, const Images& images, const Block& block, std::byte* scratch);
  // Takes over when there are too few pixels to repay preparing the weights. May be null.
  const Method* for_few_pixels;
};

extern const Method kAvx2Direct;
extern const Method kVnniDirect;
// Needs AVX2, a dense 3x3 window without stride, and an even number of input channels.
extern const Method kAvx2Winograd;

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_METHOD_H_
