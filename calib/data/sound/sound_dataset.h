#ifndef TARE_CALIB_DATA_SOUND_SOUND_DATASET_H_
#define TARE_CALIB_DATA_SOUND_SOUND_DATASET_H_

#include <memory>
#include <span>

#include "calib/data/dataset.h"
#include "calib/data/folders/file_list.h"

namespace tare {

// The frames of one sound file after another. Each file is a stream, and its label is that of all
// its frames.
Result<std::unique_ptr<Dataset>> MakeSoundDataset(FileList list, std::span<const DataInput> inputs,
                                                  const DataOptions& options);

}  // namespace tare

#endif  // TARE_CALIB_DATA_SOUND_SOUND_DATASET_H_
