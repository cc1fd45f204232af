#ifndef TARE_CALIB_DATA_FOLDERS_JOINED_DATASET_H_
#define TARE_CALIB_DATA_FOLDERS_JOINED_DATASET_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "calib/data/arrays/npy.h"
#include "calib/data/dataset.h"
#include "calib/data/folders/file_list.h"

namespace tare {

// A file of a folder, or an array of an archive: one sample, or several.
struct DataPart {
  std::string name;
  std::function<Result<ArrayFile>(Holding)> open;
  // Of all its samples, in place of any that it holds.
  std::optional<int64_t> label;
  std::string place_of_label;
};

// The samples of one part after another, which may differ in the inputs' named dimensions.
// Only one part is open at a time. `place` names the whole in
// the errors of Read. `list` has the notes, and what is known of the parts' labels.
Result<std::unique_ptr<Dataset>> JoinParts(std::string place, std::vector<DataPart> parts,
                                           const FileList& list, std::span<const DataInput> inputs,
                                           const DataOptions& options);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_JOINED_DATASET_H_
