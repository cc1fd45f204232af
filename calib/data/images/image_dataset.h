#ifndef TARE_CALIB_DATA_IMAGES_IMAGE_DATASET_H_
#define TARE_CALIB_DATA_IMAGES_IMAGE_DATASET_H_

#include <memory>
#include <span>

#include "calib/data/dataset.h"
#include "calib/data/folders/file_list.h"
#include "sdk/base/errors.h"

namespace tare {

// Images that are decoded and preprocessed on `threads` threads as they are read.
Result<std::unique_ptr<Dataset>> MakeImageDataset(FileList list, std::span<const DataInput> inputs,
                                                  int threads);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGES_IMAGE_DATASET_H_
