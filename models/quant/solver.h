#ifndef TARE_MODELS_QUANT_SOLVER_H_
#define TARE_MODELS_QUANT_SOLVER_H_

#include <map>
#include <vector>

#include "models/graph/graph.h"

namespace tare {

// One output channel of an operator with weights, with batch norm folded in.
struct ChannelSummary {
  // Of the weights' magnitudes.
  double sum = 0;
  double bias = 0;
};

// By the value that holds the weights.
using WeightSummaries = std::map<ValueId, std::vector<ChannelSummary>>;

// Widens the grids of the integer nodes of a calibrated graph, as little as it
// can, until every limit of sdk/arith/limits.h holds, and until no product of a
// multiply rounds differently on Arm and x86. Zero points stay, so each grid
// still covers its range. An input that is too fine for one node gets a private,
// coarser copy, so that its other readers lose nothing. A constant of a minimum or a
// maximum takes the output's grid.
Status SolveScales(Graph& graph, const WeightSummaries& weights);

// The same without copies: only scales change, so training can call it at each step.
Status FitScales(Graph& graph, const WeightSummaries& weights);

}  // namespace tare

#endif  // TARE_MODELS_QUANT_SOLVER_H_
