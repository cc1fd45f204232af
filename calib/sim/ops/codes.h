#ifndef TARE_CALIB_SIM_OPS_CODES_H_
#define TARE_CALIB_SIM_OPS_CODES_H_

#include <ATen/core/Tensor.h>

#include "models/quant/dynamic_grid.h"
#include "sdk/arith/affine.h"
#include "sdk/arith/requantize.h"

// The scalar formulas of sdk/arith, each as one pass over a tensor, on the CPU or a GPU.
// Codes are int8. `channel_grids` is what PackGrids makes, with a grid for each entry of axis 0.
namespace tare::sim {

at::Tensor RoundToGrid(const at::Tensor& steps, const AffineParams& grid);
at::Tensor Quantize(const at::Tensor& real, const AffineParams& grid);
at::Tensor Quantize(const at::Tensor& real, const at::Tensor& channel_grids);
at::Tensor Dequantize(const at::Tensor& codes, const AffineParams& grid);

// The codes less the zero point, as float32 or bfloat16, which holds them exactly too.
at::Tensor Center(const at::Tensor& codes, const AffineParams& grid,
                  at::ScalarType type = at::kFloat);

// The same as Center of Quantize, for a grid of any width.
at::Tensor QuantizeCentered(const at::Tensor& real, const AffineParams& grid);
at::Tensor QuantizeCentered(const at::Tensor& real, const at::Tensor& channel_grids);

// [rows, 2]: the lowest and the highest value of each row of a dense matrix. A GPU includes 0.
at::Tensor ExtremesOfRows(const at::Tensor& rows);

// The int8 grid on which the runtime quantizes each of those rows, as PackGrids gives them.
at::Tensor GridsOfRows(const at::Tensor& rows);

struct RoundedRows {
  at::Tensor real;
  // False where a value was clipped.
  at::Tensor inside;
};

// Each of `rows` equal parts gets the grid that its own extremes call for.
RoundedRows RoundRows(const at::Tensor& real, int64_t rows, const DynamicGrid& grid);

// For each channel of an operator with weights.
struct Rescaling {
  // int32
  at::Tensor bias;
  at::Tensor multipliers;
};

// On the CPU only. A GPU makes it with the weights' codes: see GpuSums.
Rescaling RescalingOf(const at::Tensor& bias, const at::Tensor& channel_grids, float input_scale,
                      float output_scale);

// Adds each channel's bias in int32, and requantizes. `sums` have channels on the last axis,
// and are int32 or, on the CPU, whole numbers as float32. The result is `codes`, if those are
// given.
at::Tensor RequantizeChannels(const at::Tensor& sums, const Rescaling& rescaling,
                              const AffineParams& grid, at::Tensor codes = {});

// The two must have one shape.
at::Tensor AddCodes(const at::Tensor& a, int32_t a_zero_point, const at::Tensor& b,
                    int32_t b_zero_point, const AddParams& params, const AffineParams& grid);

// `table` is of int8 or float32, for the codes from -128 up.
at::Tensor LookUp(const at::Tensor& codes, const at::Tensor& table);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_CODES_H_
