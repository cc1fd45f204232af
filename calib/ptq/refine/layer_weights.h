#ifndef TARE_CALIB_PTQ_REFINE_LAYER_WEIGHTS_H_
#define TARE_CALIB_PTQ_REFINE_LAYER_WEIGHTS_H_

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "calib/sim/parameters.h"
#include "models/graph/graph.h"

namespace tare::refine {

// For each node, whether it has quantized weights that a method may change. Those that it shares
// with an embedding have two purposes, and a rescaling's factors are exact.
std::vector<bool> FindRefinable(const Graph& graph);
// The same, for a method that fits a grid to each whole channel, and so leaves blocks alone.
std::vector<bool> FindRefinableChannels(const Graph& graph);

// These two set the node's constants so that they fold to what is given.
void SetBias(Graph& graph, const Node& node, const at::Tensor& bias);
void SetFolded(Graph& graph, const Node& node, const sim::Folded& folded);

// Multiplies the scales of a value's grids: all by one factor, or each by its own.
void Rescale(Value& value, std::span<const float> factors);

// Keeps the grids within the device's limits, and adds no node.
Status FitGrids(Graph& graph);

}  // namespace tare::refine

#endif  // TARE_CALIB_PTQ_REFINE_LAYER_WEIGHTS_H_
