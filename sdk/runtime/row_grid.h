#ifndef TARE_SDK_RUNTIME_ROW_GRID_H_
#define TARE_SDK_RUNTIME_ROW_GRID_H_

#include <cstdint>

namespace tare::runtime {

// The grid of one row of a hybrid layer's input, laid out as XNNPACK writes it.
struct RowGrid {
  int32_t zero_point;
  float scale;
};

}  // namespace tare::runtime

#endif  // TARE_SDK_RUNTIME_ROW_GRID_H_
