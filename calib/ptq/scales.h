#ifndef TARE_CALIB_PTQ_SCALES_H_
#define TARE_CALIB_PTQ_SCALES_H_

#include "models/graph/graph.h"

namespace tare {

// Completes a graph whose activations have grids: gives each channel of weights
// the scale that spans it, then solves all scales for the device's limits.
Status ChooseScales(Graph& graph);

}  // namespace tare

#endif  // TARE_CALIB_PTQ_SCALES_H_
