#ifndef TARE_CALIB_OBSERVERS_RANGE_SEARCH_H_
#define TARE_CALIB_OBSERVERS_RANGE_SEARCH_H_

#include "calib/observers/histogram.h"

// Ways to choose a range from a histogram. Each takes the values to be spread
// evenly within a bin, and stays inside the extremes.
namespace tare {

// Leaves (100 - percentile)% of the values outside at each end.
Range PercentileRange(const Histogram& histogram, double percentile);

// The range whose int8 grid has the least squared error of rounding and clipping.
Range LeastErrorRange(const Histogram& histogram);

}  // namespace tare

#endif  // TARE_CALIB_OBSERVERS_RANGE_SEARCH_H_
