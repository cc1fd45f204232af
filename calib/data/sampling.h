#ifndef TARE_CALIB_DATA_SAMPLING_H_
#define TARE_CALIB_DATA_SAMPLING_H_

#include <cstdint>
#include <vector>

namespace tare {

// Returns `count` ascending indices below `total`, or all of them if there are
// no more. One is drawn from each of `count` equal stretches, so data that is
// sorted by class, or cycles through the classes, is covered evenly.
std::vector<int64_t> ChooseSamples(int64_t total, int64_t count, uint64_t seed);

}  // namespace tare

#endif  // TARE_CALIB_DATA_SAMPLING_H_
