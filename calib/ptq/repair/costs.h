#ifndef TARE_CALIB_PTQ_REPAIR_COSTS_H_
#define TARE_CALIB_PTQ_REPAIR_COSTS_H_

#include <cstdint>

#include "models/graph/graph.h"

namespace tare::repair {

// What a placed graph takes on a device, from a fixed table: a clock would give another file on
// each run.
struct Costs {
  // In the time of one multiply-add of a large int8 convolution.
  double time = 0;
  int64_t weight_bytes = 0;
  // Of the layers with weights: all, and those that are done in float.
  double multiply_adds = 0;
  double float_multiply_adds = 0;
};

// A named dimension that `sizes` lacks counts as 1.
Costs EstimateCosts(const Graph& placed, const DimSizes& sizes);

}  // namespace tare::repair

#endif  // TARE_CALIB_PTQ_REPAIR_COSTS_H_
