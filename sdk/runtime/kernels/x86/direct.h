// The direct method. Its rows are lines of the output. It stages the input lines under a block,
// padded and in the form that the instruction set multiplies, and then slides the window over them.
// Include an instruction set first.
#ifndef TARE_SDK_RUNTIME_KERNELS_X86_DIRECT_H_
#define TARE_SDK_RUNTIME_KERNELS_X86_DIRECT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "sdk/runtime/kernels/x86/method.h"
#include "sdk/runtime/kernels/x86/tiles.h"
#include "sdk/runtime/kernels/x86/writers.h"

namespace tare::x86 {

template <typename Isa>
class Direct {
 public:
  static constexpr Method AsMethod() {
    return {Isa::kPacking, CountRows, ScratchBytes, Run, nullptr};
  }

 private:
  using Staged = typename Isa::Staged;
  static constexpr size_t kPack = Isa::kPacking.pack;

  Direct(const Layer& layer, const Images& images)
      : layer_(layer),
        images_(images),
        down_(layer.window.height),
        across_(layer.window.width),
        run_lines_(layer.is_depthwise ? kPack : 1),
        line_step_(layer.runs == 1 ? down_.stride : std::gcd(down_.stride, run_lines_)),
        width_(images.input_size.width + across_.pad_before + across_.pad_after),
        pixel_values_(layer.is_depthwise ? kPack * std::min(layer.input_channels, layer.panel_width)
                                         : layer.input_channels) {}

  static Rows CountRows(const Layer& layer, const Images& images) {
    // So that the staged lines stay in the first cache.
    constexpr size_t kStagedBytes = 20 << 10;
    // A dense layer reads all its weights for each block, and so needs this many pixels.
    constexpr size_t kGoodPixels = 144;
    // A multiple of every tile's rows.
    constexpr size_t kLeastPixels = 24;
    const Direct direct(layer, images);
    const size_t width = images.output_size.width;
    const size_t shared_lines = direct.StagedLines(1) - 1;
    const size_t row_bytes = (direct.StagedLines(2) - direct.StagedLines(1)) * direct.LineBytes();
    const size_t good = layer.is_depthwise ? 2 * shared_lines + 1 : DivideUp(kGoodPixels, width);
    const size_t step = width == 1 ? kLeastPixels : 1;
    return {
        .count = images.batch * images.output_size.height,
        .most = RoundUp(std::max(good, kStagedBytes / (row_bytes + width * sizeof(size_t))), step),
        .least = DivideUp(2 * kLeastPixels, width),
        .step = step};
  }

  // Scratch holds the windows' corners, a line of padding if the layer is depthwise, and the
  // staged lines.
  static size_t ScratchBytes(const Layer& layer, const Images& images, size_t rows) {
    const Direct direct(layer, images);
    rows = std::min(rows, images.output_size.height);
    return direct.CornerBytes(rows) + direct.PaddingBytes() +
           RoundUp(direct.StagedLines(rows) * direct.LineBytes() + kSpill, kCacheLine);
  }

  static void Run(const Layer& layer, const Images& images, const Block& block,
                  std::byte* scratch) {
    if (layer.window == Window2d{} && !layer.is_depthwise) {
      RunPointwise(layer, images, block, scratch);
      return Activate(layer, images, block, block.first_row, block.rows);
    }
    const Direct direct(layer, images);
    const auto [height, width] = images.output_size;
    // Each image has its own padding.
    for (size_t row = block.first_row, end = row + block.rows; row < end;) {
      const size_t rows = std::min(end - row, height - row % height);
      direct.RunInOneImage({row, rows, block.first_panel, block.end_panel}, scratch);
      Activate(layer, images, block, row * width, rows * width);
      row += rows;
    }
  }

  // Its pixels stand in one column. A product with one row is over in less time than the general
  // case takes to divide.
  TARE_SIMD static void RunPointwise(const Layer& layer, const Images& images, const Block& block,
                                     std::byte* scratch) {
    const size_t depth = layer.input_channels;
    auto* corners = reinterpret_cast<size_t*>(scratch);
    std::byte* staged = scratch + RoundUp(block.rows * sizeof(size_t), kCacheLine);
    Isa::Stage(images.input + block.first_row * depth, block.rows * depth, layer.input_zero_point,
               reinterpret_cast<Staged*>(staged));
    for (size_t row = 0; row < block.rows; ++row) corners[row] = row * depth * sizeof(Staged);
    MultiplyDense(
        {.staged = staged, .corners = {corners, block.rows}, .first_pixel = block.first_row}, layer,
        images, block);
  }

  static void MultiplyDense(const Windows& windows, const Layer& layer, const Images& images,
                            const Block& block) {
    for (size_t panel = block.first_panel; panel < block.end_panel; ++panel) {
      if (images.grids != nullptr) {
        MultiplyPanel<Isa, false, FloatWriter>(windows, {layer, images, panel});
      } else {
        MultiplyPanel<Isa, false, CodeWriter>(windows, {layer, images, panel});
      }
    }
  }

  size_t StagedLines(size_t rows) const {
    return ((rows - 1) * down_.stride + (layer_.runs - 1) * run_lines_) / line_step_ + 1;
  }
  size_t LineBytes() const { return width_ * pixel_values_ * sizeof(Staged); }
  size_t InputLine() const { return images_.input_size.width * layer_.input_channels; }
  size_t CornerBytes(size_t rows) const {
    return RoundUp(rows * images_.output_size.width * sizeof(size_t), kCacheLine);
  }
  size_t PaddingBytes() const {
    return layer_.is_depthwise ? RoundUp(InputLine() + runtime::kOverread, kCacheLine) : 0;
  }
  Staged StagedZero() const {
    return static_cast<Staged>(Isa::kPacking.adds_128 ? layer_.input_zero_point + 128 : 0);
  }

  // The lines of one image that a block reads. Those above the image have wrapped around, and so
  // compare as below it.
  struct Band {
    const int8_t* image;
    size_t top;
    size_t lines;
  };

  void RunInOneImage(const Block& block, std::byte* scratch) const {
    const auto [height, width] = images_.output_size;
    const Band band{
        images_.input + block.first_row / height * images_.input_size.height * InputLine(),
        block.first_row % height * down_.stride - down_.pad_before, StagedLines(block.rows)};
    auto* padding = reinterpret_cast<int8_t*>(scratch + CornerBytes(block.rows));
    auto* staged = reinterpret_cast<Staged*>(padding + PaddingBytes());
    const Windows windows{.staged = reinterpret_cast<std::byte*>(staged),
                          .corners = FindCorners(block.rows, reinterpret_cast<size_t*>(scratch)),
                          .first_pixel = block.first_row * width,
                          .run_stride = run_lines_ / line_step_ * LineBytes(),
                          .pack_stride = pixel_values_ * sizeof(Staged)};
    if (!layer_.is_depthwise) {
      StageDense(band, staged);
      return MultiplyDense(windows, layer_, images_, block);
    }
    std::fill_n(padding, PaddingBytes(), static_cast<int8_t>(layer_.input_zero_point));
    for (size_t panel = block.first_panel; panel < block.end_panel; ++panel) {
      const Destination to{layer_, images_, panel};
      StageDepthwise(band, to, padding, staged);
      MultiplyPanel<Isa, true, CodeWriter>(windows, to);
    }
  }

  TARE_SIMD std::span<const size_t> FindCorners(size_t rows, size_t* corners) const {
    size_t width = images_.output_size.width;
    size_t next_pixel = across_.stride * pixel_values_ * sizeof(Staged);
    const size_t next_row = down_.stride / line_step_ * LineBytes();
    if (width == 1) {
      std::swap(width, rows);
      next_pixel = next_row;
    }
    for (size_t y = 0; y < rows; ++y) {
      for (size_t x = 0, corner = y * next_row; x < width; ++x, corner += next_pixel) {
        corners[y * width + x] = corner;
      }
    }
    return {corners, rows * width};
  }

  // May write kSpill bytes too much.
  TARE_SIMD Staged* Pad(size_t pixels, Staged* to) const {
    using Ints = typename Isa::Ints;
    const Ints zeros = static_cast<uint32_t>(StagedZero()) * 0x01010101U + Ints{};
    const size_t count = pixels * pixel_values_;
    for (size_t i = 0; i < count; i += sizeof(Ints) / sizeof(Staged))
      std::memcpy(to + i, &zeros, sizeof(zeros));
    return to + count;
  }

  TARE_SIMD void StageDense(const Band& band, Staged* to) const {
    const int32_t zero_point = layer_.input_zero_point;
    const size_t line = InputLine();
    for (size_t i = 0, y = band.top; i < band.lines; ++i, y += line_step_) {
      if (y >= images_.input_size.height) {
        to = Pad(width_, to);
        continue;
      }
      to = Pad(across_.pad_before, to);
      Isa::Stage(band.image + y * line, line, zero_point, to);
      to = Pad(across_.pad_after, to + line);
    }
  }

  void StageDepthwise(const Band& band, const Destination& panel, const int8_t* padding,
                      Staged* to) const {
    // Most windows have three lines.
    constexpr size_t kMostly = std::min<size_t>(kPack, 3);
    if (std::cmp_less_equal(down_.size, kMostly))
      return Interleave<kMostly>(band, panel, padding, to);
    Interleave<kPack>(band, panel, padding, to);
  }

  template <size_t kLines>
  [[gnu::flatten]] TARE_SIMD void Interleave(const Band& band, const Destination& panel,
                                             const int8_t* padding, Staged* to) const {
    const int32_t zero_point = layer_.input_zero_point;
    const size_t line = InputLine();
    const size_t stride = layer_.input_channels;
    const size_t pixel_values = pixel_values_;
    const size_t channels = panel.channels();
    for (size_t i = 0, top = band.top; i < band.lines; ++i, top += line_step_) {
      const int8_t* lines[kPack];
      for (size_t y = 0; y < kPack; ++y) {
        lines[y] = top + y < images_.input_size.height ? band.image + (top + y) * line : padding;
      }
      to = Pad(across_.pad_before, to);
      if (channels == stride) {
        Isa::template Interleave<kLines>(lines, 0, line, zero_point, to);
        to += kPack * line;
      } else {
        for (size_t at = panel.first_channel(); at < line; at += stride, to += pixel_values) {
          Isa::template Interleave<kLines>(lines, at, channels, zero_point, to);
        }
      }
      to = Pad(across_.pad_after, to);
    }
  }

  const Layer& layer_;
  const Images& images_;
  const WindowAxis& down_;
  const WindowAxis& across_;
  // The input lines in one run.
  size_t run_lines_;
  // A staged line starts at every so many input lines.
  size_t line_step_;
  // Of a staged line, padding included.
  size_t width_;
  size_t pixel_values_;
};

}  // namespace tare::x86

#endif  // TARE_SDK_RUNTIME_KERNELS_X86_DIRECT_H_
