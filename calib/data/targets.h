#ifndef TARE_CALIB_DATA_TARGETS_H_
#define TARE_CALIB_DATA_TARGETS_H_

#include <filesystem>
#include <memory>
#include <vector>

#include "calib/data/dataset.h"

namespace tare {

// The arrays of the data that are named like the model's outputs, read as if those were inputs.
// Null if it has no such array.
Result<std::unique_ptr<Dataset>> OpenTargets(const std::filesystem::path& path,
                                             std::vector<DataInput> outputs,
                                             const DataOptions& options = {});

}  // namespace tare

#endif  // TARE_CALIB_DATA_TARGETS_H_
