#ifndef TARE_CALIB_VERIFY_QUALITY_LEARN_GAUGES_H_
#define TARE_CALIB_VERIFY_QUALITY_LEARN_GAUGES_H_

#include <span>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "calib/verify/quality/gauge.h"
#include "models/graph/graph.h"

namespace tare {

// One for each judged tensor. Each batch has the float model's values of those, on the host. An
// output's kind is the one that the user states, or that the graph shows, or that the values
// suggest.
std::vector<Gauge> LearnGauges(const Graph& float_graph, const OutputKinds& kinds,
                               std::span<const std::vector<at::Tensor>> batches);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_QUALITY_LEARN_GAUGES_H_
