// Winograd's F(2x2, 3x3) in integers: 16 products for a 2x2 tile, in place of 36.
// With d the 4x4 codes under the tile less their zero point, and g the weights,
//
//   4 * tile = A (sum over input channels of (G g G') .* (B d B')) A'
//
//       | 1  0 -1  0 |       | 2  0  0 |
//   B = | 0  1  1  0 |   G = | 1  1  1 |   A = | 1  1  1  0 |
//       | 0 -1  1  0 |       | 1 -1  1 |       | 0  1 -1 -1 |
//       | 0  1  0 -1 |       | 0  0  2 |
//
// G is twice the usual matrix, so nothing is rounded. Both factors fit int16.
// Sums may wrap around on the way, and the result is exact if it fits int32.
#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "sdk/runtime/kernels/x86/avx2.h"
#include "sdk/runtime/kernels/x86/int16_product.h"
#include "sdk/runtime/kernels/x86/method.h"
#include "sdk/runtime/kernels/x86/writers.h"

namespace tare::x86 {
namespace {

constexpr size_t kPanelWidth = Avx2::kPacking.panel_width;
// The int16 values in a vector.
constexpr size_t kLanes = 16;
constexpr size_t kTile = 2;
// A transformed tile is a square of points, each with its own matrix product.
constexpr size_t kSide = 4;
constexpr size_t kPoints = kSide * kSide;
constexpr size_t kSumsPerTile = kPoints * kPanelWidth;

TARE_SIMD __m256i Load(const int32_t* from) { return LoadVector<__m256i>(from); }
TARE_SIMD __m256i LoadWidened(const int8_t* from) { return Avx2::Widened(Avx2::Load(from)); }

Size CountTiles(const Images& images) {
  return {DivideUp(images.output_size.height, kTile), DivideUp(images.output_size.width, kTile)};
}

// A row is a tile. Each block transforms the weights anew, so blocks should be large; but its
// inputs are read once for each panel, so they should stay in cache.
Rows CountRows(const Layer& /*layer*/, const Images& images) {
  const auto [height, width] = CountTiles(images);
  return {
      .count = images.batch * height * width, .most = 60, .least = 24, .step = Avx2::RowsOfTile(2)};
}

// Scratch holds the sums of one panel, [row, point, kPanelWidth]; the panel's
// weights for one line of points; and the inputs, [point, row, channel].
size_t SumsBytes(size_t rows) { return rows * kSumsPerTile * sizeof(int32_t); }

// The extra cache line keeps points out of each other's cache sets, and takes
// what a vector spills over.
size_t PointStride(size_t values) {
  constexpr size_t kLine = kCacheLine / sizeof(int16_t);
  return RoundUp(values, kLine) + kLine;
}

size_t WeightStride(const Layer& layer) { return PointStride(layer.input_channels * kPanelWidth); }
size_t InputStride(const Layer& layer, size_t rows) {
  return PointStride(rows * layer.input_channels);
}

size_t ScratchBytes(const Layer& layer, const Images& /*images*/, size_t rows) {
  return SumsBytes(rows) +
         (kSide * WeightStride(layer) + kPoints * InputStride(layer, rows)) * sizeof(int16_t);
}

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

struct Line {
  __m256i at[kSide];
};

TARE_SIMD inline Line ApplyB(__m256i a, __m256i b, __m256i c, __m256i d) {
  return {{_mm256_sub_epi16(a, c), _mm256_add_epi16(b, c), _mm256_sub_epi16(c, b),
           _mm256_sub_epi16(b, d)}};
}

TARE_SIMD inline Line ApplyG(__m256i a, __m256i b, __m256i c) {
  const __m256i ends = _mm256_add_epi16(a, c);
  return {{_mm256_add_epi16(a, a), _mm256_add_epi16(ends, b), _mm256_sub_epi16(ends, b),
           _mm256_add_epi16(c, c)}};
}

TARE_SIMD inline void StoreLine(const Line& line, int16_t* to, size_t stride) {
#pragma GCC unroll 4
  for (size_t i = 0; i < kSide; ++i)
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + i * stride), line.at[i]);
}

// Writes B d B' for one tile. A null pixel is padding.
TARE_SIMD void TransformTile(const int8_t* const (&pixels)[kSide][kSide], size_t channels,
                             __m256i zero_point, int16_t* points, size_t stride) {
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    Line columns[kSide];
#pragma GCC unroll 4
    for (size_t x = 0; x < kSide; ++x) {
      __m256i d[kSide];
#pragma GCC unroll 4
      for (size_t y = 0; y < kSide; ++y) {
        d[y] = pixels[y][x] == nullptr
                   ? _mm256_setzero_si256()
                   : _mm256_sub_epi16(LoadWidened(pixels[y][x] + channel), zero_point);
      }
      columns[x] = ApplyB(d[0], d[1], d[2], d[3]);
    }
#pragma GCC unroll 4
    for (size_t y = 0; y < kSide; ++y) {
      StoreLine(ApplyB(columns[0].at[y], columns[1].at[y], columns[2].at[y], columns[3].at[y]),
                points + y * kSide * stride + channel, stride);
    }
  }
}

TARE_SIMD void TransformInputs(const Layer& layer, const Images& images, const Block& block,
                               int16_t* inputs) {
  const auto [height, width] = images.input_size;
  const size_t channels = layer.input_channels;
  const __m256i zero_point = _mm256_set1_epi16(static_cast<int16_t>(layer.input_zero_point));
  TileCursor tile(block.first_row, CountTiles(images));
  for (size_t row = 0; row < block.rows; ++row, tile.Advance()) {
    const int8_t* image = images.input + tile.image * height * width * channels;
    // Positions before the image wrap around, and so compare as beyond it.
    const size_t top = tile.y * kTile - layer.window.height.pad_before;
    const size_t left = tile.x * kTile - layer.window.width.pad_before;
    const int8_t* pixels[kSide][kSide];
#pragma GCC unroll 16
    for (size_t i = 0; i < kPoints; ++i) {
      const size_t y = top + i / kSide;
      const size_t x = left + i % kSide;
      pixels[i / kSide][i % kSide] =
          y < height && x < width ? image + (y * width + x) * channels : nullptr;
    }
    TransformTile(pixels, channels, zero_point, inputs + row * channels,
                  InputStride(layer, block.rows));
  }
}

// Writes one line of G g G' for a panel: a quarter, so that it stays in cache.
template <size_t kLine>
TARE_SIMD void TransformWeights(const Layer& layer, size_t panel, int16_t* points) {
  const int8_t* weights = layer.WeightsOf(panel);
  const size_t tap = layer.input_channels * kPanelWidth;
  const size_t stride = WeightStride(layer);
  for (size_t i = 0; i < tap; i += kLanes) {
    __m256i g[3];
#pragma GCC unroll 3
    for (size_t x = 0; x < 3; ++x) {
      const int8_t* column = weights + x * tap + i;
      g[x] =
          ApplyG(LoadWidened(column), LoadWidened(column + 3 * tap), LoadWidened(column + 6 * tap))
              .at[kLine];
    }
    StoreLine(ApplyG(g[0], g[1], g[2]), points + i, stride);
  }
}

struct Pair {
  __m256i at[kTile];
};

TARE_SIMD inline Pair ApplyA(__m256i a, __m256i b, __m256i c, __m256i d) {
  return {
      {_mm256_add_epi32(_mm256_add_epi32(a, b), c), _mm256_sub_epi32(_mm256_sub_epi32(b, c), d)}};
}

struct Tile {
  __m256i at[kTile][kTile];
};

// Returns A sums A' / 4 for eight channels.
TARE_SIMD inline Tile RestoreTile(const int32_t* sums) {
  Pair lines[kSide];
#pragma GCC unroll 4
  for (size_t y = 0; y < kSide; ++y) {
    const int32_t* line = sums + y * kSide * kPanelWidth;
    lines[y] = ApplyA(Load(line), Load(line + kPanelWidth), Load(line + 2 * kPanelWidth),
                      Load(line + 3 * kPanelWidth));
  }
  Tile tile;
#pragma GCC unroll 2
  for (size_t x = 0; x < kTile; ++x) {
    const Pair column = ApplyA(lines[0].at[x], lines[1].at[x], lines[2].at[x], lines[3].at[x]);
    tile.at[0][x] = _mm256_srai_epi32(column.at[0], 2);
    tile.at[1][x] = _mm256_srai_epi32(column.at[1], 2);
  }
  return tile;
}

[[gnu::flatten]] TARE_SIMD void WriteOutputs(const Layer& layer, const Images& images,
                                             const Block& block, size_t panel,
                                             const int32_t* sums) {
  const auto [height, width] = images.output_size;
  const CodeWriter<Avx2, 2> writer({layer, images, panel});
  TileCursor tile(block.first_row, CountTiles(images));
  for (size_t row = 0; row < block.rows; ++row, tile.Advance(), sums += kSumsPerTile) {
    const Tile left = RestoreTile(sums);
    const Tile right = RestoreTile(sums + kPanelWidth / 2);
    const size_t corner = (tile.image * height + tile.y * kTile) * width + tile.x * kTile;
#pragma GCC unroll 2
    for (size_t y = 0; y < kTile; ++y) {
      if (tile.y * kTile + y == height) break;
      Avx2::Ints line[kTile][2];
#pragma GCC unroll 2
      for (size_t x = 0; x < kTile; ++x) {
        line[x][0] = Avx2::Ints(left.at[y][x]) + writer.Start(0);
        line[x][1] = Avx2::Ints(right.at[y][x]) + writer.Start(1);
      }
      if (tile.x * kTile + 1 < width) {
        writer.Write(line, corner + y * width);
      } else {
        writer.Write<1>({{line[0][0], line[0][1]}}, corner + y * width);
      }
    }
  }
}

// Tiles that stand side by side cover a part of two lines.
void ActivateTiles(const Layer& layer, const Images& images, const Block& block) {
  const auto [height, width] = images.output_size;
  for (size_t row = block.first_row, end = row + block.rows; row < end;) {
    const TileCursor tile(row, CountTiles(images));
    const size_t tiles = std::min(end - row, tile.grid.width - tile.x);
    const size_t left = tile.x * kTile;
    for (size_t y = tile.y * kTile; y < std::min(height, (tile.y + 1) * kTile); ++y) {
      Activate(layer, images, block, (tile.image * height + y) * width + left,
               std::min(tiles * kTile, width - left));
    }
    row += tiles;
  }
}

void Run(const Layer& layer, const Images& images, const Block& block, std::byte* scratch) {
  static constexpr decltype(&TransformWeights<0>) kTransformLine[kSide] = {
      TransformWeights<0>, TransformWeights<1>, TransformWeights<2>, TransformWeights<3>};
  const size_t weight_stride = WeightStride(layer);
  const size_t input_stride = InputStride(layer, block.rows);
  auto* sums = reinterpret_cast<int32_t*>(scratch);
  auto* weights = reinterpret_cast<int16_t*>(scratch + SumsBytes(block.rows));
  int16_t* inputs = weights + kSide * weight_stride;

  TransformInputs(layer, images, block, inputs);
  for (size_t panel = block.first_panel; panel < block.end_panel; ++panel) {
    for (size_t y = 0; y < kSide; ++y) {
      kTransformLine[y](layer, panel, weights);
      for (size_t x = 0; x < kSide; ++x) {
        const size_t point = y * kSide + x;
        MultiplyInt16(inputs + point * input_stride, block.rows, layer.input_channels,
                      weights + x * weight_stride, sums + point * kPanelWidth, kSumsPerTile);
      }
    }
    WriteOutputs(layer, images, block, panel, sums);
  }
  if (images.activation != nullptr) ActivateTiles(layer, images, block);
}

}  // namespace

// Weights are transformed just before their use: stored so, they would be 3.6 times the size.
const Method kAvx2Winograd{.packing = {.pack = 2,
                                       .panel_width = kPanelWidth,
                                       .channel_step = kPanelWidth,
                                       .adds_128 = false},
                           .rows = CountRows,
                           .scratch_bytes = ScratchBytes,
                           .run = Run,
                           .for_few_pixels = &kAvx2Direct};

}  // namespace tare::x86
