// Which pixels of the input and the output a window joins.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_WINDOWS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_WINDOWS_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// Pixels are counted through all images, and taps row by row.
class Windows {
 public:
  static constexpr int32_t kPadding = -1;

  explicit Windows(const Sliding& input)
      : input_(input),
        output_height_(static_cast<int32_t>(input.OutputHeight())),
        output_width_(static_cast<int32_t>(input.OutputWidth())),
        row_stride_(input.window.height.stride),
        column_stride_(input.window.width.stride) {}

  PixelLayout InputLayout(int lanes) const {
    return {input_.images, input_.height, input_.width, input_.channels, lanes};
  }
  PixelLayout OutputLayout(int32_t channels, int lanes) const {
    return {input_.images, output_height_, output_width_, channels, lanes};
  }

  // The input pixel under one tap of an output's window, or kPadding.
  constexpr int32_t PixelAt(const Place& output, int32_t tap_row, int32_t tap_column) const {
    const int32_t row = Position(input_.window.height, output.row, tap_row);
    const int32_t column = Position(input_.window.width, output.column, tap_column);
    if (row < 0 || row >= input_.height || column < 0 || column >= input_.width) return kPadding;
    return (output.image * input_.height + row) * input_.width + column;
  }

  // Calls visit(tap, input pixel or kPadding) for each tap of an output's window.
  TARE_DEVICE void ForEachTap(const Place& output, const auto& visit) const {
    int32_t tap = 0;
    for (int32_t row = 0; row < input_.window.height.size; ++row) {
      for (int32_t column = 0; column < input_.window.width.size; ++column) {
        visit(tap++, PixelAt(output, row, column));
      }
    }
  }

  // Calls visit(tap, output pixel) for each window that covers an input's pixel.
  TARE_DEVICE void ForEachReader(const Place& input, const auto& visit) const {
    const WindowAxis& height = input_.window.height;
    const WindowAxis& width = input_.window.width;
    for (int32_t tap_row = 0; tap_row < height.size; ++tap_row) {
      int32_t row = input.row + height.pad_before - tap_row * height.dilation;
      if (row < 0 || row_stride_.Split(row) != 0 || row >= output_height_) continue;
      for (int32_t tap_column = 0; tap_column < width.size; ++tap_column) {
        int32_t column = input.column + width.pad_before - tap_column * width.dilation;
        if (column < 0 || column_stride_.Split(column) != 0 || column >= output_width_) continue;
        visit(tap_row * width.size + tap_column,
              (input.image * output_height_ + row) * output_width_ + column);
      }
    }
  }

 private:
  static constexpr int32_t Position(const WindowAxis& axis, int32_t output, int32_t tap) {
    return static_cast<int32_t>(axis.Position(output, tap));
  }

  Sliding input_;
  int32_t output_height_;
  int32_t output_width_;
  Divisor row_stride_;
  Divisor column_stride_;
};

// The channels of a pixel. Its offset fits 32 bits, as kMostWindowElements promises.
template <typename T>
constexpr T* PixelOf(T* tensor, int32_t pixel, int32_t channels) {
  return tensor + static_cast<uint32_t>(pixel * channels);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_WINDOWS_H_
