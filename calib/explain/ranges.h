#ifndef TARE_CALIB_EXPLAIN_RANGES_H_
#define TARE_CALIB_EXPLAIN_RANGES_H_

#include <span>
#include <vector>

#include "calib/explain/explanation.h"
#include "calib/ptq/point.h"
#include "calib/search/trace.h"

namespace tare::explain {

std::vector<ActivationRange> FindActivationRanges(const search::Trace& trace,
                                                  std::span<const Point> points);

// Of a graph with grids and float weights.
std::vector<WeightRange> FindWeightRanges(const Graph& graph);

}  // namespace tare::explain

#endif  // TARE_CALIB_EXPLAIN_RANGES_H_
