#ifndef TARE_CALIB_SCHEME_OBSERVERS_L2_SEARCH_H_
#define TARE_CALIB_SCHEME_OBSERVERS_L2_SEARCH_H_

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/distribution.h"

namespace tare {

// Narrows a window from the extremes, a few values at a time, until its error rises. The
// window is cut into one cell for each code, and its error is the squared distance of the
// values to the nearest cell's centre.
Range L2Range(const Distribution& values, const GridFormat& format);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_L2_SEARCH_H_
