// What the CUDA kernels compute. A pass is plain data, which launch.h runs on a card and
// emulate.h on the CPU.
//
// Every pointer is to the memory of the device that runs the pass, grids included, so the host
// need not know a scale. Tensors are dense, may be empty, and need only their element's
// alignment. An output of int8_t holds codes, and one of float holds centered codes.
#ifndef TARE_CALIB_CUDA_PASSES_H_
#define TARE_CALIB_CUDA_PASSES_H_

#include <cstddef>
#include <cstdint>
#include <variant>

#include "calib/quantizers/gradient_rule.h"
#include "sdk/arith/affine.h"

namespace tare::cuda {

// Each row has a grid of its own. Activations are one row.
template <typename Out>
struct QuantizePass {
  int64_t rows = 1;
  int64_t depth = 0;
  const float* real = nullptr;
  const AffineParams* grids = nullptr;
  Out* codes = nullptr;
};

// Adds each channel's bias in int32, and requantizes. `sums` are whole numbers, channels last.
template <typename Sum, typename Out>
struct RequantizePass {
  int64_t rows = 0;
  int64_t channels = 1;
  const Sum* sums = nullptr;
  const int32_t* bias = nullptr;
  const float* multipliers = nullptr;
  const AffineParams* grid = nullptr;
  Bounds bounds;
  Out* codes = nullptr;
};

// `table` has an entry for each code, from -128 up.
template <typename Out>
struct LookUpPass {
  int64_t count = 0;
  const int8_t* codes = nullptr;
  const Out* table = nullptr;
  Out* results = nullptr;
};

// Takes the gradient of centered codes back through
//   round(clamp((x + bias) * multipliers, bounds / scale)), with channels last.
struct ActivationGradientPass {
  int64_t rows = 0;
  int64_t channels = 1;
  const float* x = nullptr;
  const float* gradient = nullptr;
  // Null stands for 0.
  const int32_t* bias = nullptr;
  // Null stands for 1 / scale, which makes this the backward pass of QuantizePass.
  const float* multipliers = nullptr;
  const AffineParams* grid = nullptr;
  Bounds bounds;
  GradientRule rule;
  // How many values one sample has.
  int64_t sharing = 1;
  float* x_gradient = nullptr;
  // Of the real numbers that `bias` stands for. May be null.
  float* bias_gradient = nullptr;
  // One element.
  float* log_scale_gradient = nullptr;
};

// The same for weights, with a grid for each row.
struct WeightGradientPass {
  int64_t rows = 0;
  int64_t depth = 0;
  const float* weights = nullptr;
  const float* gradient = nullptr;
  const AffineParams* grids = nullptr;
  GradientRule rule;
  // If so, the rows learn one scale together.
  bool one_scale = false;
  float* weight_gradient = nullptr;
  // One element for each scale.
  float* log_scale_gradient = nullptr;
};

// The smallest interval that holds 0 and some values. A NaN makes `max` infinite, so both ends
// are finite only if all values are.
struct Extremes {
  float min;
  float max;
};

struct MinMaxPass {
  int64_t rows = 1;
  int64_t depth = 0;
  const float* values = nullptr;
  // One for each row.
  Extremes* extremes = nullptr;
};

// Adds to the counts of a tare::Histogram. The bins should cover the values: one that is beyond
// them counts in the nearest, and a NaN in the first.
struct HistogramPass {
  static constexpr int32_t kBins = 8192;

  int64_t count = 0;
  const float* values = nullptr;
  const float* bin_width = nullptr;
  // The bins, and then the number of exact zeros.
  uint64_t* counts = nullptr;
};

using Pass = std::variant<QuantizePass<int8_t>, QuantizePass<float>, RequantizePass<float, int8_t>,
                          RequantizePass<float, float>, RequantizePass<int32_t, int8_t>,
                          RequantizePass<int32_t, float>, LookUpPass<int8_t>, LookUpPass<float>,
                          ActivationGradientPass, WeightGradientPass, MinMaxPass, HistogramPass>;

// How many floats of device memory the pass needs for its partial results. Their values on entry
// do not matter.
size_t ScratchSize(const Pass& pass);

}  // namespace tare::cuda

#endif  // TARE_CALIB_CUDA_PASSES_H_
