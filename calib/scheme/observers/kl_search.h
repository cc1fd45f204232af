#ifndef TARE_CALIB_SCHEME_OBSERVERS_KL_SEARCH_H_
#define TARE_CALIB_SCHEME_OBSERVERS_KL_SEARCH_H_

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/distribution.h"

namespace tare {

// The range with the least KL(P, Q). P is the histogram within the grid's reach, with the
// tails added to its end bins. Q spreads each level's own values evenly over those of its
// bins that P has. With too few values to see within a level, it is the extremes.
Range KlRange(const Distribution& values, const GridFormat& format);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_KL_SEARCH_H_
