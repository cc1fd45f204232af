#include "sdk/runtime/xnnpack/row_codes.h"

#include <algorithm>
#include <bit>

#include "sdk/runtime/xnnpack/operator_step.h"

namespace tare::runtime::xnnpack {
namespace {

// A kernel reads the grids of a whole tile of rows, and computes the last row again for those that
// are missing. XNNPACK's own padding is too short for its tallest tiles.
constexpr size_t kSpareRows = 16;
static_assert(kSpareRows >= XNN_EXTRA_QUANTIZATION_PARAMS);
static_assert(offsetof(RowGrid, scale) == offsetof(xnn_quantization_params, scale));

}  // namespace

RowCodes::RowCodes(const Layer& layer, const Operand& input)
    : input_(input), fixed_grid_(std::bit_cast<RowGrid>(ParamsOf(layer.input(0)))) {}

Result<size_t> RowCodes::Reshape(pthreadpool_t pool) {
  const size_t depth = input_.sizes.back();
  rows_ = input_.count() / depth;
  const size_t grid_bytes = (rows_ + kSpareRows) * sizeof(RowGrid);
  if (!input_.is_float()) return grid_bytes;
  if (quantize_ == nullptr) {
    TARE_ASSIGN_OR_RETURN(quantize_, Create(xnn_create_convert_nc_f32_qd8, /*flags=*/0));
  }
  return WithScratch(
      Check(xnn_reshape_convert_nc_f32_qd8(quantize_.get(), rows_, depth, depth, depth, pool)),
      grid_bytes + input_.count() + kOverread);
}

Status RowCodes::Bind(std::byte* scratch) {
  grids_ = reinterpret_cast<RowGrid*>(scratch);
  codes_ = input_.codes();
  if (!input_.is_float()) return {};
  codes_ = reinterpret_cast<int8_t*>(grids_ + rows_ + kSpareRows);
  return Check(xnn_setup_convert_nc_f32_qd8(quantize_.get(), input_.floats(), codes_,
                                            reinterpret_cast<xnn_quantization_params*>(grids_)));
}

Status RowCodes::Run(pthreadpool_t pool) {
  if (input_.is_float()) {
    TARE_RETURN_IF_ERROR(Check(xnn_run_operator(quantize_.get(), pool)));
  } else {
    std::fill_n(grids_, rows_, fixed_grid_);
  }
  std::fill_n(grids_ + rows_, kSpareRows, grids_[rows_ - 1]);
  return {};
}

}  // namespace tare::runtime::xnnpack
