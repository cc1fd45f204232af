#ifndef TARE_CALIB_SIM_FREEZE_H_
#define TARE_CALIB_SIM_FREEZE_H_

#include "models/graph/graph.h"

namespace tare {

// The frozen graph of a calibrated one. The simulator gives the same results for both.
Graph Freeze(const Graph& calibrated);

}  // namespace tare

#endif  // TARE_CALIB_SIM_FREEZE_H_
