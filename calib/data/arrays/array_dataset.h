#ifndef TARE_CALIB_DATA_ARRAYS_ARRAY_DATASET_H_
#define TARE_CALIB_DATA_ARRAYS_ARRAY_DATASET_H_

#include <memory>
#include <span>
#include <string>

#include "calib/data/arrays/stored_array.h"
#include "calib/data/dataset.h"
#include "sdk/base/errors.h"

namespace tare {

// `place` names the file in the errors of Read.
Result<std::unique_ptr<Dataset>> MakeArrayDataset(std::string place, ArrayFile file,
                                                  std::span<const DataInput> inputs,
                                                  const DataOptions& options);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_ARRAY_DATASET_H_
