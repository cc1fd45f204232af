#ifndef TARE_CALIB_MODEL_SCALES_H_
#define TARE_CALIB_MODEL_SCALES_H_

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/graph/graph.h"

// The scale solver, for a graph with grids and float weights.
namespace tare {

namespace sim {
class Parameters;
}  // namespace sim

// May add tables: see SolveScales.
Status SolveForMasters(Graph& graph);

// All that the solver needs to know of the masters. `parameters` are those of `graph`.
std::vector<at::Tensor> SummarizeMasters(const Graph& graph, const sim::Parameters& parameters);

// Only changes scales. It takes that summary, on the host.
Status FitToMasters(Graph& graph, std::span<const at::Tensor> summary);

}  // namespace tare

#endif  // TARE_CALIB_MODEL_SCALES_H_
