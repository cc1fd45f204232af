#include "sdk/runtime/kernels/avx2_conv/im2col.h"

#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "sdk/arith/window.h"
#include "sdk/runtime/kernels/avx2_conv/avx2.h"
#include "sdk/runtime/kernels/avx2_conv/gemm.h"
#include "sdk/runtime/kernels/avx2_conv/method.h"

namespace tare::avx2_conv {
namespace {

// Scratch holds one widened panel, its sums, and then the windows.
size_t PanelBytes(const Layer& layer) { return layer.depth * kPanelWidth * sizeof(int16_t); }
size_t SumsBytes(size_t rows) { return rows * kPanelWidth * sizeof(int32_t); }

size_t ScratchBytes(const Layer& layer, size_t rows) {
  const size_t windows = (rows * layer.depth + kLanes) * sizeof(int16_t);
  return PanelBytes(layer) + SumsBytes(rows) + RoundUp(windows, kCacheLine);
}

// These two write whole vectors. What spills over is overwritten by the next
// call, or meets a weight of zero.
TARE_AVX2 int16_t* AppendZeros(size_t count, int16_t* to) {
  for (size_t i = 0; i < count; i += kLanes) Store(to + i, _mm256_setzero_si256());
  return to + count;
}

TARE_AVX2 int16_t* AppendCentered(const int8_t* from, size_t count, __m256i zero_point,
                                  int16_t* to) {
  for (size_t i = 0; i < count; i += kLanes) {
    Store(to + i, _mm256_sub_epi16(LoadWidened(from + i), zero_point));
  }
  return to + count;
}

// How a window's taps along one axis fall before, inside and after the image.
struct Overlap {
  size_t before;
  size_t inside;
  size_t after;
  // The position of the first tap inside.
  size_t start;
};

Overlap FindOverlap(const WindowAxis& axis, size_t output, size_t input_size) {
  const int64_t first = axis.Position(static_cast<int64_t>(output), 0);
  const int64_t begin = std::clamp<int64_t>(-first, 0, axis.size);
  const int64_t end = std::clamp<int64_t>(static_cast<int64_t>(input_size) - first, 0, axis.size);
  return {static_cast<size_t>(begin), static_cast<size_t>(end - begin),
          static_cast<size_t>(axis.size - end), static_cast<size_t>(first + begin)};
}

TARE_AVX2 void GatherAtBorder(const Layer& layer, const Images& images, TileCursor pixel,
                              __m256i zero_point, int16_t* to) {
  const auto [height, width] = images.input_size;
  const size_t channels = layer.input_channels;
  const size_t window_line = layer.window.width.size * channels;
  const Overlap y = FindOverlap(layer.window.height, pixel.y, height);
  const Overlap x = FindOverlap(layer.window.width, pixel.x, width);
  if (x.inside == 0 || y.inside == 0) {
    AppendZeros(layer.depth, to);
    return;
  }
  const int8_t* corner =
      images.input + ((pixel.image * height + y.start) * width + x.start) * channels;
  to = AppendZeros(y.before * window_line, to);
  for (size_t line = 0; line < y.inside; ++line) {
    to = AppendZeros(x.before * channels, to);
    to = AppendCentered(corner + line * width * channels, x.inside * channels, zero_point, to);
    to = AppendZeros(x.after * channels, to);
  }
  AppendZeros(y.after * window_line, to);
}

TARE_AVX2 void GatherWindows(const Layer& layer, const Images& images, const Block& block,
                             int16_t* windows) {
  const auto [height, width] = images.input_size;
  const Window2d window = layer.window;
  const size_t channels = layer.input_channels;
  const __m256i zero_point = _mm256_set1_epi16(static_cast<int16_t>(layer.input_zero_point));
  TileCursor pixel(block.first_row, images.output_size);
  for (size_t row = 0; row < block.rows; ++row, pixel.Advance()) {
    int16_t* to = windows + row * layer.depth;
    const int64_t top = window.height.Position(static_cast<int64_t>(pixel.y), 0);
    const int64_t left = window.width.Position(static_cast<int64_t>(pixel.x), 0);
    if (top < 0 || left < 0 || static_cast<size_t>(top + window.height.size) > height ||
        static_cast<size_t>(left + window.width.size) > width) {
      GatherAtBorder(layer, images, pixel, zero_point, to);
      continue;
    }
    const int8_t* corner = images.input + ((pixel.image * height + top) * width + left) * channels;
    for (int32_t line = 0; line < window.height.size; ++line) {
      to = AppendCentered(corner + line * width * channels, window.width.size * channels,
                          zero_point, to);
    }
  }
}

TARE_AVX2 void Run(const Layer& layer, const Images& images, const Block& block,
                   std::byte* scratch) {
  auto* widened = reinterpret_cast<int16_t*>(scratch);
  auto* sums = reinterpret_cast<int32_t*>(scratch + PanelBytes(layer));
  auto* windows = reinterpret_cast<int16_t*>(scratch + PanelBytes(layer) + SumsBytes(block.rows));
  GatherWindows(layer, images, block, windows);

  const size_t panel_size = layer.depth * kPanelWidth;
  const size_t channels = layer.output_channels;
  const size_t rows = block.rows;
  int8_t* output = images.output + block.first_row * channels;
  for (size_t panel = block.first_panel; panel < block.end_panel; ++panel) {
    const int8_t* weights = &layer.weights[panel * panel_size];
    // Widening in advance pays only if several groups of rows share the result.
    if (rows <= 2 * kRowGroup) {
      MultiplyPanel(windows, rows, layer.depth, weights, sums, kPanelWidth);
    } else {
      for (size_t i = 0; i < panel_size; i += kLanes) Store(widened + i, LoadWidened(weights + i));
      MultiplyPanel(windows, rows, layer.depth, widened, sums, kPanelWidth);
    }
    const PanelWriter writer(layer, panel);
    for (size_t row = 0; row < rows; ++row) {
      const int32_t* from = sums + row * kPanelWidth;
      writer.Write(Load(from), Load(from + kPanelWidth / 2), output + row * channels);
    }
  }
}

}  // namespace

const Method kIm2col{
    .tile = 1, .scratch_bytes = ScratchBytes, .run = Run, .for_few_pixels = &kIm2col};

}  // namespace tare::avx2_conv
