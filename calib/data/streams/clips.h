#ifndef TARE_CALIB_DATA_STREAMS_CLIPS_H_
#define TARE_CALIB_DATA_STREAMS_CLIPS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "calib/data/dataset.h"

namespace tare {

// How many steps a gradient goes back in time, at most.
inline constexpr int64_t kClipSteps = 32;

// Cuts ascending samples into clips: up to `length` consecutive steps of one stream.
std::vector<std::span<const int64_t>> CutIntoClips(const DataLayout& layout,
                                                   std::span<const int64_t> samples,
                                                   int64_t length);

// About `count` of the ascending samples, in a few long clips that are spread over them.
// Neighbouring steps are too much alike to be held out one by one. At least one sample is left.
std::vector<int64_t> ChooseClips(const DataLayout& layout, std::span<const int64_t> samples,
                                 int64_t count, uint64_t seed);

}  // namespace tare

#endif  // TARE_CALIB_DATA_STREAMS_CLIPS_H_
