#ifndef TARE_CALIB_DATA_OUTLIERS_H_
#define TARE_CALIB_DATA_OUTLIERS_H_

#include "calib/data/calibration_data.h"
#include "models/graph/graph.h"

namespace tare {

// Drops the few samples whose size is far from that of all the others, such as an image from 0 to
// 255 among those from 0 to 1, and warns of them. They would set the ranges.
Status DropOutliers(const Graph& graph, CalibrationData& data);

}  // namespace tare

#endif  // TARE_CALIB_DATA_OUTLIERS_H_
