#ifndef TARE_CALIB_PTQ_SCALES_H_
#define TARE_CALIB_PTQ_SCALES_H_

#include "models/graph/graph.h"

// The scale solver, for a graph with grids and float weights.
namespace tare {

namespace sim {
class Parameters;
}  // namespace sim

// May add tables: see SolveScales.
Status SolveForMasters(Graph& graph);

// Only changes scales. `parameters` are those of `graph`.
Status FitToMasters(Graph& graph, const sim::Parameters& parameters);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_SCALES_H_
