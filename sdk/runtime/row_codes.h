#ifndef TARE_SDK_RUNTIME_ROW_CODES_H_
#define TARE_SDK_RUNTIME_ROW_CODES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "sdk/arith/hybrid.h"
#include "sdk/runtime/step.h"

namespace tare::runtime {

// The grid on which a dynamic layer quantizes these values.
RowGrid FindRowGrid(std::span<const float> row);

// A hybrid linear layer's input, as int8 with a grid for each row. Floats are first quantized. A
// step passes on each of its own three calls.
class RowCodes {
 public:
  // XNNPACK reads the grids of a whole tile of rows, so this many more follow the last.
  static constexpr size_t kSpareRows = 16;

  explicit RowCodes(const Operand& input) : input_(input) {}

  // The bytes of scratch memory, a multiple of 8.
  size_t Reshape();
  void Bind(std::byte* scratch);
  void Run(pthreadpool_t pool);

  size_t rows() const { return rows_; }
  const int8_t* codes() const { return codes_; }
  const RowGrid* grids() const { return grids_; }

 private:
  void QuantizeRows(size_t first, size_t count);

  const Operand& input_;
  size_t rows_ = 0;
  int8_t* codes_ = nullptr;
  RowGrid* grids_ = nullptr;
};

// Turns one row's sums into the layer's results, in place.
void ScaleSums(std::span<float> sums, float input_scale, const float* weight_scales,
               const float* bias, Bounds bounds);

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_ROW_CODES_H_
