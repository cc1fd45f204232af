#ifndef TARE_CALIB_SCHEME_OBSERVERS_GRID_SEARCH_H_
#define TARE_CALIB_SCHEME_OBSERVERS_GRID_SEARCH_H_

#include <functional>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/distribution.h"

namespace tare {

using GridCost = std::function<double(const Levels&)>;

// The range whose grid costs least, of those tried; `extremes` unless another is better.
// It may be a few steps wider than they are: a coarse grid fits best where its levels
// meet the values.
Range CheapestRange(const Range& extremes, const GridFormat& format, const GridCost& cost);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_GRID_SEARCH_H_
