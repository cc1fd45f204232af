// Data sets that are not files. Each sample is one whole call of the model, without a label.
#ifndef TARE_CALIB_DATA_CALL_DATASET_H_
#define TARE_CALIB_DATA_CALL_DATASET_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "calib/data/dataset.h"
#include "calib/data/shape_groups.h"

namespace tare {

// Gives one array for each input, of shape [1, ...the input's shape].
using CallReader = std::function<Result<std::vector<Array>>(int64_t call)>;

// `shapes` has those of every call, without the leading 1.
std::unique_ptr<Dataset> MakeCallDataset(const ShapeGroups& shapes, CallReader read);

// From batches in memory, whose arrays are [calls, ...the input's shape].
std::unique_ptr<Dataset> MakeMemoryDataset(std::span<const std::vector<Array>> batches);

}  // namespace tare

#endif  // TARE_CALIB_DATA_CALL_DATASET_H_
