// What the CUDA kernels compute. A pass is plain data, which launch.h runs on a GPU and
// emulate.h on the CPU.
//
// Every pointer is to the memory of the device that runs the pass. Tensors are dense, may be
// empty, and need only their element's alignment. An output of int8_t holds codes, and one of
// float holds centered codes. A `Gradient` is float or Bfloat16.
#ifndef TARE_CALIB_SIM_GPU_CUDA_PASSES_H_
#define TARE_CALIB_SIM_GPU_CUDA_PASSES_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "calib/scheme/observers/bins.h"
#include "calib/scheme/quantizers/gradient_rule.h"
#include "calib/scheme/quantizers/oscillation_rule.h"
#include "calib/sim/gpu/cuda/bfloat16.h"          // IWYU pragma: export
#include "calib/sim/gpu/cuda/centering_pass.h"    // IWYU pragma: export
#include "calib/sim/gpu/cuda/float_passes.h"      // IWYU pragma: export
#include "calib/sim/gpu/cuda/parameter_passes.h"  // IWYU pragma: export
#include "calib/sim/gpu/cuda/window_passes.h"     // IWYU pragma: export
#include "models/quant/dynamic_grid.h"
#include "sdk/arith/affine.h"
#include "sdk/arith/hybrid.h"
#include "sdk/arith/requantize.h"

namespace tare::cuda {

// The grid whose codes an output of this type holds.
template <typename Out>
constexpr AffineParams OutputGrid(const AffineParams& grid) {
  const int32_t shift = std::is_same_v<Out, float> ? grid.zero_point : 0;
  return {grid.scale, grid.zero_point - shift, grid.min - shift, grid.max - shift};
}

// Activations are one row.
template <typename Out>
struct QuantizePass {
  int64_t rows = 1;
  int64_t depth = 0;
  const float* real = nullptr;
  AffineParams grid;
  // If given, one for each row, in place of `grid`.
  const AffineParams* row_grids = nullptr;
  Out* codes = nullptr;
};

struct DequantizePass {
  int64_t count = 0;
  const int8_t* codes = nullptr;
  AffineParams grid;
  float* real = nullptr;
};

// The codes less the zero point.
struct CenterPass {
  int64_t count = 0;
  const int8_t* codes = nullptr;
  int32_t zero_point = 0;
  Bfloat16* centered = nullptr;
};

struct AddPass {
  int64_t count = 0;
  const int8_t* a = nullptr;
  int32_t a_zero_point = 0;
  const int8_t* b = nullptr;
  int32_t b_zero_point = 0;
  AddParams params{};
  AffineParams grid;
  int8_t* codes = nullptr;
};

// Rounds a layer's float weights and bias, with a grid for each row, into all that its forward and
// backward passes read.
template <typename Gradient>
struct RoundLayerPass {
  int64_t rows = 0;
  int64_t depth = 0;
  const float* weights = nullptr;
  const float* bias = nullptr;
  const AffineParams* grids = nullptr;
  AffineParams input;
  float output_scale = 1.0f;
  // Centered, and with these strides.
  int8_t* codes = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  // The same numbers, dense.
  Gradient* centered = nullptr;
  // For RequantizePass. The bias also takes out what the input's zero point adds to each sum.
  int32_t* bias_codes = nullptr;
  float* multipliers = nullptr;
};

// Adds each channel's bias in int32, and requantizes. `sums` are whole numbers, channels last.
template <typename Sum>
struct RequantizePass {
  int64_t rows = 0;
  int64_t channels = 1;
  const Sum* sums = nullptr;
  const int32_t* bias = nullptr;
  const float* multipliers = nullptr;
  AffineParams grid;
  int8_t* codes = nullptr;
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
template <typename Unrounded, typename Gradient>
struct ActivationGradientPass {
  int64_t rows = 0;
  int64_t channels = 1;
  const Unrounded* x = nullptr;
  const Gradient* gradient = nullptr;
  // Null stands for 0.
  const int32_t* bias = nullptr;
  // Null stands for 1 / scale, which makes this the backward pass of QuantizePass.
  const float* multipliers = nullptr;
  AffineParams grid;
  Bounds bounds;
  GradientRule rule;
  // How many values one sample has.
  int64_t sharing = 1;
  Gradient* x_gradient = nullptr;
  // Of the real numbers that `bias` stands for. May be null.
  float* bias_gradient = nullptr;
  // One element.
  float* log_scale_gradient = nullptr;
};

// The same through round(clamp(a + b, bounds)), to the centered codes of a and b.
template <typename Gradient>
struct AddGradientPass {
  int64_t count = 0;
  const int8_t* a = nullptr;
  AffineParams a_grid;
  const int8_t* b = nullptr;
  AffineParams b_grid;
  const Gradient* gradient = nullptr;
  AffineParams grid;
  Bounds bounds;
  GradientRule rule;
  int64_t sharing = 1;
  Gradient* a_gradient = nullptr;
  Gradient* b_gradient = nullptr;
  float* log_scale_gradient = nullptr;
};

// The same for weights, with a grid for each row.
template <typename Gradient>
struct WeightGradientPass {
  int64_t rows = 0;
  int64_t depth = 0;
  const float* weights = nullptr;
  const Gradient* gradient = nullptr;
  const AffineParams* grids = nullptr;
  GradientRule rule;
  // If so, the rows learn one scale together.
  bool one_scale = false;
  float* weight_gradient = nullptr;
  // One element for each scale.
  float* log_scale_gradient = nullptr;
};

// Follows each weight through one more step of training. Each row has a gain and a grid.
struct OscillationPass {
  int64_t rows = 0;
  int64_t depth = 0;
  const float* gains = nullptr;
  const AffineParams* grids = nullptr;
  OscillationCriterion criterion;
  float* masters = nullptr;
  Track* tracks = nullptr;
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

// The int8 grid on which the runtime quantizes a row with these extremes.
constexpr AffineParams GridOfRow(Extremes extremes) {
  const RowGrid grid =
      RowGridOf(extremes.min > 0 ? 0 : extremes.min, extremes.max < 0 ? 0 : extremes.max);
  return {grid.scale, grid.zero_point};
}

struct RowGridPass {
  int64_t rows = 0;
  const Extremes* extremes = nullptr;
  AffineParams* grids = nullptr;
};

// Rounds each row to a grid that its extremes decide, and back to real numbers.
struct RoundRowsPass {
  int64_t rows = 1;
  int64_t depth = 0;
  const float* real = nullptr;
  const Extremes* extremes = nullptr;
  DynamicGrid grid;
  float* rounded = nullptr;
  // False where a value was clipped.
  bool* inside = nullptr;
};

// Counts as a tare::Histogram does. A value that is beyond the bins counts in the nearest, and a
// NaN in the first.
struct HistogramPass {
  int64_t count = 0;
  const float* values = nullptr;
  // They decide the width of the bins, so the host need not wait to know it.
  const Extremes* extremes = nullptr;
  // The bins, and then the number of exact zeros. It adds to them.
  uint64_t* counts = nullptr;
};

using Pass = std::variant<
    QuantizePass<int8_t>, QuantizePass<float>, DequantizePass, CenterPass, AddPass,
    RoundLayerPass<float>, RoundLayerPass<Bfloat16>, PatchPass, ConvolutionPass, FloatDepthwisePass,
    RequantizePass<int32_t>, MaxPoolPass, LookUpPass<int8_t>, LookUpPass<float>,
    ActivationGradientPass<float, float>, ActivationGradientPass<int32_t, float>,
    ActivationGradientPass<int32_t, Bfloat16>, AddGradientPass<float>, AddGradientPass<Bfloat16>,
    WeightGradientPass<float>, WeightGradientPass<Bfloat16>, MaxPoolGradientPass<float>,
    MaxPoolGradientPass<Bfloat16>, DepthwiseGradientPass<float>, DepthwiseGradientPass<Bfloat16>,
    OptimizerPass, CenteringPass<CenterGradients>, CenteringPass<EnterStepUnits>,
    CenteringPass<LeaveStepUnits>, CenteringPass<CorrectOffsets>, CenteringPass<ResetShifts>,
    ChannelSummaryPass, OscillationPass, MinMaxPass, RoundRowsPass, HistogramPass, RowGridPass,
    FunctionPass, ProductPass, RowSumPass, SoftmaxPass, SerialSumPass, ScaleSumsPass>;

// How many floats of device memory the pass needs for its partial results. Their values on entry
// do not matter.
size_t ScratchSize(const Pass& pass);

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_PASSES_H_
