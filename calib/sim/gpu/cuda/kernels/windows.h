// Which pixels of the input and the output a window joins.
#ifndef TARE_CALIB_SIM_GPU_CUDA_KERNELS_WINDOWS_H_
#define TARE_CALIB_SIM_GPU_CUDA_KERNELS_WINDOWS_H_

#include <cstdint>

#include "calib/sim/gpu/cuda/kernels/kernel.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// A window along the rows or the columns, in 32 bits.
class Axis {
 public:
  // In place of a position or a tap that does not exist.
  static constexpr int32_t kNone = -1;

  Axis(const WindowAxis& window, int32_t inputs)
      : window_(window),
        inputs_(inputs),
        outputs_(static_cast<int32_t>(window.OutputSize(inputs))),
        by_stride_(window.stride),
        by_dilation_(window.dilation) {}

  constexpr int32_t taps() const { return window_.size; }
  constexpr int32_t inputs() const { return inputs_; }
  constexpr int32_t outputs() const { return outputs_; }

  // The input under one tap of an output's window. It may be in the padding.
  constexpr uint32_t InputAt(uint32_t output, uint32_t tap) const {
    return output * window_.stride - window_.pad_before + tap * window_.dilation;
  }
  constexpr bool Holds(uint32_t input) const { return input < static_cast<uint32_t>(inputs_); }

  constexpr bool HasOutput(uint32_t output) const {
    return output < static_cast<uint32_t>(outputs_);
  }

  // The outputs whose windows span an input.
  constexpr int32_t FirstReader(int32_t input) const {
    const int32_t reach = input + window_.pad_before - (taps() - 1) * window_.dilation;
    return reach <= 0 ? 0 : by_stride_.Quotient(reach - 1) + 1;
  }
  constexpr int32_t LastReader(int32_t input) const {
    const int32_t last = by_stride_.Quotient(input + window_.pad_before);
    return last < outputs_ ? last : outputs_ - 1;
  }
  // The tap that an output's window has on an input, or kNone.
  constexpr int32_t TapAt(int32_t input, int32_t output) const {
    int32_t tap = input + window_.pad_before - output * window_.stride;
    const bool is_ahead = tap >= 0;
    // Without branches, which would cost more than the arithmetic.
    const bool is_on_tap = by_dilation_.Split(tap) == 0;
    return is_ahead & is_on_tap & (tap < taps()) ? tap : kNone;
  }

 private:
  WindowAxis window_;
  int32_t inputs_;
  int32_t outputs_;
  Divisor by_stride_;
  Divisor by_dilation_;
};

// Pixels are counted through all images, and taps row by row.
struct Windows {
  explicit Windows(const Sliding& input)
      : images(input.images),
        rows(input.window.height, input.height),
        columns(input.window.width, input.width) {}

  PixelLayout OutputLayout(int32_t channels, int lanes, int packs_per_thread = 1) const {
    return {images, rows.outputs(), columns.outputs(), channels, lanes, packs_per_thread};
  }

  constexpr uint32_t InputPixel(uint32_t image, uint32_t row, uint32_t column) const {
    return (image * rows.inputs() + row) * columns.inputs() + column;
  }
  constexpr uint32_t OutputPixel(uint32_t image, uint32_t row, uint32_t column) const {
    return (image * rows.outputs() + row) * columns.outputs() + column;
  }

  int32_t images;
  Axis rows;
  Axis columns;
};

// One channel of one pixel. Its offset fits 32 bits, as kMostWindowElements promises.
template <typename T>
constexpr T* ElementOf(T* tensor, uint32_t pixel, uint32_t channels, uint32_t channel) {
  return tensor + (pixel * channels + channel);
}

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_KERNELS_WINDOWS_H_
