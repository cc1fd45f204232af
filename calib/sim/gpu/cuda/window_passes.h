// The passes that slide a window over images. See passes.h for what holds of all passes.
#ifndef TARE_CALIB_SIM_GPU_CUDA_WINDOW_PASSES_H_
#define TARE_CALIB_SIM_GPU_CUDA_WINDOW_PASSES_H_

#include <algorithm>
#include <cstdint>

#include "sdk/arith/affine.h"
#include "sdk/arith/window.h"

namespace tare::cuda {

// A window over an input of [images, height, width, channels]. No tensor of these passes may have
// more than kMostWindowElements.
struct Sliding {
  int32_t images = 0;
  int32_t height = 1;
  int32_t width = 1;
  int32_t channels = 1;
  Window2d window;

  constexpr int64_t OutputHeight() const { return window.height.OutputSize(height); }
  constexpr int64_t OutputWidth() const { return window.width.OutputSize(width); }
  constexpr int64_t OutputPixels() const { return images * OutputHeight() * OutputWidth(); }
  constexpr int64_t Taps() const { return int64_t{window.height.size} * window.width.size; }
};

// Indices of 32 bits take a GPU half the instructions.
inline constexpr int64_t kMostWindowElements = INT32_MAX;

// Copies the window of each output pixel into a row of a matrix (im2col). Padding becomes the zero
// point, and the rest of each row becomes 0.
struct PatchPass {
  static constexpr int32_t kRowAlignment = 16;

  Sliding input;
  int32_t zero_point = 0;
  const int8_t* codes = nullptr;
  // At least taps * channels, and a multiple of kRowAlignment.
  int32_t row_length = 0;
  int8_t* patches = nullptr;
};

// A convolution's sums of codes times weights, and what RequantizePass makes of them. Padding
// counts as the zero point.
struct ConvolutionPass {
  Sliding input;
  int32_t groups = 1;
  int32_t filters = 1;
  int32_t zero_point = 0;
  const int8_t* codes = nullptr;
  // [taps, channels / groups, filters], so that neighbouring threads read neighbouring bytes.
  const int8_t* weights = nullptr;
  const int32_t* bias = nullptr;
  const float* multipliers = nullptr;
  AffineParams grid;
  int32_t* sums = nullptr;
  int8_t* results = nullptr;
};

// Takes the gradient of such sums back to the centered codes and the weights, where each channel is
// a group with one filter.
template <typename Gradient>
struct DepthwiseGradientPass {
  static constexpr int32_t kLargestSide = 7;

  // Whether the pass can take a window with this axis.
  static constexpr bool Takes(const WindowAxis& axis) {
    constexpr int32_t kLongestStep = 16;
    return std::min(axis.stride, axis.dilation) == 1 &&
           std::max(axis.stride, axis.dilation) <= kLongestStep &&
           axis.size <= kLargestSide * axis.stride;
  }

  Sliding input;
  int32_t zero_point = 0;
  const int8_t* codes = nullptr;
  const int8_t* weights = nullptr;
  const Gradient* gradient = nullptr;
  Gradient* input_gradient = nullptr;
  // [channels, taps]
  float* weight_gradient = nullptr;
};

// A depthwise layer in float, with its bias and its bounds.
struct FloatDepthwisePass {
  Sliding input;
  const float* values = nullptr;
  // [taps, channels]
  const float* weights = nullptr;
  const float* bias = nullptr;
  Bounds bounds;
  float* results = nullptr;
};

// Padding never wins, and of equal codes the first does.
struct MaxPoolPass {
  static constexpr int64_t kMostTaps = 256;

  Sliding input;
  const int8_t* codes = nullptr;
  int8_t* largest = nullptr;
  // Which tap each came from. Null unless the window has at most kMostTaps.
  uint8_t* winners = nullptr;
};

template <typename Gradient>
struct MaxPoolGradientPass {
  Sliding input;
  const uint8_t* winners = nullptr;
  const Gradient* gradient = nullptr;
  Gradient* input_gradient = nullptr;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_WINDOW_PASSES_H_
