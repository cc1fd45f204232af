#ifndef TARE_CALIB_PTQ_SMOOTHING_H_
#define TARE_CALIB_PTQ_SMOOTHING_H_

#include <map>
#include <vector>

#include "calib/ptq/channel_statistics.h"
#include "models/graph/graph.h"

// SmoothQuant (Xiao et al., 2023), on centred inputs. A few channels of a transformer's activations
// are far larger than the rest, and would take the whole grid. Their means go into the biases, and
// part of their size into the weights. In float, nothing changes.
namespace tare {

// The inputs of the smoothing layers that do not have their numbers yet.
std::vector<ValueId> ValuesToSmooth(const Graph& placed);

Graph Smooth(Graph placed, const std::map<ValueId, ChannelStatistics>& statistics, double strength);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_SMOOTHING_H_
