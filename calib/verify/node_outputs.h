#ifndef TARE_CALIB_VERIFY_NODE_OUTPUTS_H_
#define TARE_CALIB_VERIFY_NODE_OUTPUTS_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "calib/verify/engine.h"

// Looking inside one call of a frozen graph.
namespace tare {

// The first output of each node, in their order, and then the further ones.
std::vector<ValueId> NodeOutputs(const Graph& graph);

// The position of each of those in that list.
std::vector<size_t> PositionsOfNodeOutputs(const Graph& graph);

// The simulator, with those as its outputs.
std::unique_ptr<Engine> MakeNodeSimulator(Graph frozen);

}  // namespace tare

#endif  // TARE_CALIB_VERIFY_NODE_OUTPUTS_H_
