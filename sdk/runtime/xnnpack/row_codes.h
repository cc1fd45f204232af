#ifndef TARE_SDK_RUNTIME_XNNPACK_ROW_CODES_H_
#define TARE_SDK_RUNTIME_XNNPACK_ROW_CODES_H_

#include <cstddef>
#include <cstdint>

#include "sdk/runtime/row_grid.h"
#include "sdk/runtime/step.h"
#include "sdk/runtime/xnnpack/operator.h"

namespace tare::runtime::xnnpack {

// A hybrid layer's input, as codes with a grid for each row. Floats are first quantized. A step
// passes on each of its own three calls.
class RowCodes {
 public:
  RowCodes(const Layer& layer, const Operand& input);

  Result<size_t> Reshape(pthreadpool_t pool);
  Status Bind(std::byte* scratch);
  Status Run(pthreadpool_t pool);

  size_t rows() const { return rows_; }
  const int8_t* codes() const { return codes_; }
  const RowGrid* grids() const { return grids_; }

 private:
  const Operand& input_;
  RowGrid fixed_grid_;
  Operator quantize_;
  size_t rows_ = 0;
  int8_t* codes_ = nullptr;
  RowGrid* grids_ = nullptr;
};

}  // namespace tare::runtime::xnnpack

#endif  // TARE_SDK_RUNTIME_XNNPACK_ROW_CODES_H_
