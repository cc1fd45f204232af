#ifndef TARE_CALIB_PTQ_CALL_COST_H_
#define TARE_CALIB_PTQ_CALL_COST_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "calib/data/calibration_data.h"
#include "models/graph/graph.h"

namespace tare {

// What one call of a model takes. Methods size their work by it, and not by a clock, so that a run
// can be repeated.
struct CallCost {
  // For each value that is fed or computed, its elements. They are floats.
  std::vector<int64_t> elements;
  int64_t multiply_adds = 0;

  // Of all those values together.
  int64_t bytes() const;
  // How many calls take about that many multiply-adds, within the limits.
  int64_t CallsWithin(double budget, int64_t fewest, int64_t most) const;
};

// The weights that go into each result of a node.
int64_t DepthOf(const Graph& graph, const Node& node);

// Runs one call of the data in float.
Result<CallCost> MeasureCall(const Graph& graph, CalibrationData& data);

// The calls as one batch. If they differ in shape, only those of the shape with the most values.
Result<std::vector<at::Tensor>> ReadOneBatch(CalibrationData& data, const Selection& selection);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_CALL_COST_H_
