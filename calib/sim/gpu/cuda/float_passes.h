// The passes of bit-reproducible float layers. See passes.h for what holds of all passes.
#ifndef TARE_CALIB_SIM_GPU_CUDA_FLOAT_PASSES_H_
#define TARE_CALIB_SIM_GPU_CUDA_FLOAT_PASSES_H_

#include <cstdint>

#include "sdk/arith/affine.h"
#include "sdk/arith/function.h"

namespace tare::cuda {

// InFloat, for each element. One operand may have the step 0, and is then one number.
struct FunctionPass {
  Function function = Function::kAdd;
  int64_t count = 0;
  const float* a = nullptr;
  int32_t a_step = 1;
  const float* b = nullptr;
  int32_t b_step = 1;
  // Added to each result. 0 turns -0 into 0, and -0 changes nothing.
  float zero = -0.0f;
  float* results = nullptr;
};

// Matrices [rows, depth] times [depth, columns]. Each sum starts at 0 and takes one fused
// multiply-add for each product, in order. Then come the bias, or else 0, and the bounds.
struct ProductPass {
  int64_t matrices = 1;
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  const float* a = nullptr;
  const float* b = nullptr;
  // [matrices, columns]. May be null.
  const float* bias = nullptr;
  Bounds bounds;
  float* results = nullptr;
};

// RowSum, for each row.
struct RowSumPass {
  int64_t rows = 0;
  int64_t length = 0;
  const float* values = nullptr;
  double* sums = nullptr;
};

// For each row: SoftmaxExp of the entries less their maximum, times the reciprocal of their RowSum
// in binary32.
struct SoftmaxPass {
  int64_t rows = 0;
  int64_t length = 0;
  const float* values = nullptr;
  float* results = nullptr;
};

// Adds up [blocks, length, width] along its length, one by one and starting from 0.
struct SerialSumPass {
  int64_t blocks = 0;
  int64_t length = 0;
  int64_t width = 1;
  const float* values = nullptr;
  // If so, `sums` has every partial sum. Otherwise it has the last.
  bool is_cumulative = false;
  float* sums = nullptr;
};

// HybridResult and the bounds, with channels last. The exact sum is
//   256 * high + low + offset - zero_point * weight_sum.
struct ScaleSumsPass {
  int64_t rows = 0;
  int64_t channels = 1;
  const int32_t* low = nullptr;
  // Null stands for 0.
  const int32_t* high = nullptr;
  const double* offsets = nullptr;
  const int32_t* weight_sums = nullptr;
  // Of the input: one for each so many rows.
  const AffineParams* grids = nullptr;
  int64_t rows_per_grid = 1;
  const float* weight_scales = nullptr;
  const float* bias = nullptr;
  Bounds bounds;
  float* results = nullptr;
};

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_FLOAT_PASSES_H_
