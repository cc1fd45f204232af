#ifndef TARE_CALIB_REPORT_EXPLAIN_RANGES_H_
#define TARE_CALIB_REPORT_EXPLAIN_RANGES_H_

#include <span>
#include <vector>

#include "calib/base/interface/explanation.h"
#include "calib/model/tensor_quantizer.h"
#include "calib/ptq/search/trace.h"

namespace tare::explain {

std::vector<ActivationRange> FindActivationRanges(const search::Trace& trace,
                                                  std::span<const TensorQuantizer> quantizers);

// Of a graph with grids and float weights.
std::vector<WeightRange> FindWeightRanges(const Graph& graph);

}  // namespace tare::explain

#endif  // TARE_CALIB_REPORT_EXPLAIN_RANGES_H_
