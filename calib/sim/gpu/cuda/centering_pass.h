// The arithmetic of qat::CenteredUpdates, for all layers of a model at once. The CPU and the GPU
// both run these formulas. See passes.h for what holds of all passes.
#ifndef TARE_CALIB_SIM_GPU_CUDA_CENTERING_PASS_H_
#define TARE_CALIB_SIM_GPU_CUDA_CENTERING_PASS_H_

#include <cmath>
#include <cstdint>

#include "sdk/arith/affine.h"
#include "sdk/arith/elementary.h"

namespace tare::cuda {

// Those of a matrix, from a factor for each row and one for each column.
struct StepSizeFactors {
  const float* units = nullptr;
  const float* rows = nullptr;
  const float* columns = nullptr;
};

// `sensitivity` is the product of the two factors.
constexpr float StepSize(float unit, float sensitivity) {
  constexpr float kMost = 1e8f;
  return unit / std::sqrt(1 + (sensitivity < kMost ? sensitivity : kMost));
}

// A row is an output channel. Each pointer is to an element for each row, unless it says otherwise.
struct CenteredLayer {
  // The rows of all layers before it.
  int64_t first = 0;
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t rows_per_group = 1;
  // [rows, depth]
  float* weights = nullptr;
  float* weight_gradients = nullptr;
  float* offsets = nullptr;
  const float* offset_gradients = nullptr;
  // Null unless the scales act as gains.
  float* log_scales = nullptr;
  float* log_scale_gradients = nullptr;
  float* log_scales_before = nullptr;
  // Of the batch norm.
  const float* gains = nullptr;
  // Null unless there are scales, or the weights are rounded.
  const AffineParams* grids = nullptr;
  bool is_rounded = false;
  // [groups, depth]
  const float* mean_inputs = nullptr;
  // What the weights made of the mean input, when the offset was last corrected.
  float* shifts = nullptr;
  StepSizeFactors weight_sizes;
  StepSizeFactors offset_sizes;
  StepSizeFactors scale_sizes;
};

// Each stage below is made for one row. It adds up what its call operator returns for each weight,
// and gives the sum to Finish. Only Finish may change what the constructor reads.
struct CenteredWeight {
  float value;
  float gradient;
  float mean_input;
  float column_factor;
};

// A weight as the forward pass uses it.
struct ActingWeight {
  constexpr ActingWeight(const CenteredLayer& layer, int64_t row)
      : gain(layer.gains[row]),
        grid(layer.grids != nullptr ? layer.grids[row] : AffineParams()),
        is_rounded(layer.is_rounded) {}

  constexpr float operator()(float master) const {
    const float folded = master * gain;
    const float rounded = Dequantize(Quantize(folded, grid), grid);
    return is_rounded ? rounded : folded;
  }

  float gain;
  AffineParams grid;
  bool is_rounded;
};

constexpr float StepSizeOfRow(const StepSizeFactors& sizes, int64_t row) {
  return StepSize(sizes.units[row], sizes.rows[row]);
}

// Takes the mean input out of the weights' gradients, and gives each scale that of a gain.
struct CenterGradients {
  static constexpr bool kChangesGradients = true;

  constexpr CenterGradients(const CenteredLayer& layer, int64_t row)
      : acting(layer, row), of_mean(layer.offset_gradients[row] * acting.gain) {}

  constexpr float operator()(CenteredWeight& weight) const {
    weight.gradient -= of_mean * weight.mean_input;
    return weight.gradient * acting(weight.value);
  }
  constexpr void Finish(const CenteredLayer& layer, int64_t row, float sum) const {
    if (layer.log_scales == nullptr) return;
    layer.log_scale_gradients[row] = acting.gain == 0 ? 0 : sum / acting.gain;
  }

  ActingWeight acting;
  float of_mean;
};

// The optimizer has one rate for a tensor, and Adam ignores the size of a gradient. So it is given
// each parameter in units of its step size.
struct EnterStepUnits {
  static constexpr bool kChangesGradients = false;

  constexpr EnterStepUnits(const CenteredLayer& layer, int64_t row)
      : unit(layer.weight_sizes.units[row]), row_factor(layer.weight_sizes.rows[row]) {}

  constexpr float operator()(CenteredWeight& weight) const {
    weight.value /= StepSize(unit, row_factor * weight.column_factor);
    return 0;
  }
  static constexpr void Finish(const CenteredLayer& layer, int64_t row, float /*sum*/) {
    layer.offsets[row] /= StepSizeOfRow(layer.offset_sizes, row);
    if (layer.log_scales != nullptr) layer.log_scales_before[row] = layer.log_scales[row];
  }

  float unit;
  float row_factor;
};

// Undoes that, and has the weights follow their scale.
struct LeaveStepUnits {
  static constexpr bool kChangesGradients = false;

  constexpr LeaveStepUnits(const CenteredLayer& layer, int64_t row)
      : scale_change(layer.log_scales == nullptr
                         ? 0
                         : (layer.log_scales[row] - layer.log_scales_before[row]) *
                               StepSizeOfRow(layer.scale_sizes, row)),
        unit(layer.weight_sizes.units[row] * Exp(scale_change)),
        row_factor(layer.weight_sizes.rows[row]) {}

  constexpr float operator()(CenteredWeight& weight) const {
    weight.value *= StepSize(unit, row_factor * weight.column_factor);
    return 0;
  }
  constexpr void Finish(const CenteredLayer& layer, int64_t row, float /*sum*/) const {
    layer.offsets[row] *= StepSizeOfRow(layer.offset_sizes, row);
    if (layer.log_scales != nullptr)
      layer.log_scales[row] = layer.log_scales_before[row] + scale_change;
  }

  float scale_change;
  float unit;
  float row_factor;
};

// Keeps the result at the mean input as it was before the weights moved.
struct CorrectOffsets {
  static constexpr bool kChangesGradients = false;

  constexpr CorrectOffsets(const CenteredLayer& layer, int64_t row) : acting(layer, row) {
    if (layer.log_scales == nullptr) return;
    // Beyond the last code a weight has no gradient, and would never come back.
    const AffineParams& grid = acting.grid;
    const float first = (Dequantize(grid.min, grid) - grid.scale / 4) / acting.gain;
    const float last = (Dequantize(grid.max, grid) + grid.scale / 4) / acting.gain;
    bounds = first < last ? Bounds{first, last} : Bounds{last, first};
  }

  constexpr float operator()(CenteredWeight& weight) const {
    weight.value = Clamp(weight.value, bounds);
    return acting(weight.value) * weight.mean_input;
  }
  static constexpr void Finish(const CenteredLayer& layer, int64_t row, float shift) {
    layer.offsets[row] -= shift - layer.shifts[row];
    layer.shifts[row] = shift;
  }

  ActingWeight acting;
  Bounds bounds;
};

// Takes the offsets to suit the weights as they are.
struct ResetShifts {
  static constexpr bool kChangesGradients = false;

  constexpr ResetShifts(const CenteredLayer& layer, int64_t row) : acting(layer, row) {}

  constexpr float operator()(CenteredWeight& weight) const {
    return acting(weight.value) * weight.mean_input;
  }
  static constexpr void Finish(const CenteredLayer& layer, int64_t row, float shift) {
    layer.shifts[row] = shift;
  }

  ActingWeight acting;
};

template <typename Stage>
struct CenteringPass {
  const CenteredLayer* layers = nullptr;
  int32_t layer_count = 0;
  int64_t rows = 0;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_CENTERING_PASS_H_
