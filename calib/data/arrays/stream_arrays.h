#ifndef TARE_CALIB_DATA_ARRAYS_STREAM_ARRAYS_H_
#define TARE_CALIB_DATA_ARRAYS_STREAM_ARRAYS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "calib/data/arrays/stored_array.h"
#include "calib/data/dataset.h"

namespace tare {

// The streams of a file of arrays.
struct StreamCount {
  int64_t streams = 1;
  int64_t steps = 0;
};

// Makes the arrays of these inputs, and any labels for each step, [streams * steps, ...]. They must
// be [streams, steps, ...one whole input], or [steps, ...one whole input] for one stream.
Result<StreamCount> MergeStreams(std::span<ArrayEntry> entries, std::span<const DataInput> inputs);

// The class of each step, after MergeStreams. A label for a whole stream is that of all its steps.
Result<std::vector<int64_t>> ReadLabelsOfSteps(ArrayEntry& labels, StreamCount count);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_STREAM_ARRAYS_H_
