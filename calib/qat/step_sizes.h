#ifndef TARE_CALIB_QAT_STEP_SIZES_H_
#define TARE_CALIB_QAT_STEP_SIZES_H_

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "calib/model/state.h"
#include "calib/sim/gpu/cuda/centering_pass.h"

namespace tare::qat {

// How far each parameter may move in a step, in units of the learning rate. The loss is often a
// hundred times as sensitive to one layer as to another, and no one rate suits both. So a parameter
// that is more sensitive than the usual weight moves less, by that ratio.
class StepSizes {
 public:
  // The gradients of that many steps are measured.
  static constexpr int64_t kMeasuredSteps = 64;

  // Adds a matrix, and returns its number. `units` are [rows, 1]: the size of an insensitive step.
  size_t Add(const at::Tensor& units, int64_t columns, bool are_weights);

  void Measure(size_t matrix, const at::Tensor& gradient);
  // Works the sizes out from the gradients of that many steps. It waits for a GPU.
  void Update(int64_t steps);
  // Valid until the next update. Before the first, the sizes are the units.
  cuda::StepSizeFactors Of(size_t matrix) const;

  // All that the sizes follow from. Those tensors change in place.
  void Expose(State& state) const;

 private:
  struct Matrix {
    at::Tensor units;
    bool are_weights = false;
    // Sums over the steps, of the means of the squares of gradient times unit. Their product stands
    // for each element's own, which a few steps would not tell.
    at::Tensor by_row;
    at::Tensor by_column;
    // What follows from those two.
    at::Tensor row_factors;
    at::Tensor column_factors;
  };

  std::vector<Matrix> matrices_;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_STEP_SIZES_H_
