#ifndef TARE_CALIB_DATA_ARRAYS_ARRAY_LABELS_H_
#define TARE_CALIB_DATA_ARRAYS_ARRAY_LABELS_H_

#include <cstdint>
#include <vector>

#include "calib/data/arrays/stored_array.h"
#include "sdk/base/errors.h"

// The array 'labels' of a data file.
namespace tare {

// The class of each of so many samples: a number, alone or in a column, or a one-hot row.
Result<std::vector<int64_t>> ReadClassLabels(ArrayEntry& labels, int64_t samples);

// A language model has a label for each of its token ids.
Status CheckTokenLabels(const ArrayEntry& labels, const ArrayEntry& ids);
Status AppendTokenLabels(StoredArray& labels, int64_t sample, std::vector<int64_t>& all);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_ARRAY_LABELS_H_
