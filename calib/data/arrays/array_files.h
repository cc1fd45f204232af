#ifndef TARE_CALIB_DATA_ARRAYS_ARRAY_FILES_H_
#define TARE_CALIB_DATA_ARRAYS_ARRAY_FILES_H_

#include <filesystem>
#include <functional>
#include <vector>

#include "calib/data/arrays/npy.h"
#include "calib/data/folders/file_list.h"
#include "calib/data/folders/joined_dataset.h"

namespace tare {

// Opens a .npy, .npz or IDX file, by its content. Says what any other file is.
Result<ArrayFile> OpenArrays(const std::filesystem::path& path, Holding holding);

using ArrayOpener = std::function<Result<ArrayFile>(const std::filesystem::path&, Holding)>;

// One part for each file, with the list's label for it.
std::vector<DataPart> PartsOf(const FileList& list, const ArrayOpener& open);

// One part for each array that numpy.savez(file, *samples) wrote; none for any other file.
std::vector<DataPart> UnnamedParts(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_ARRAY_FILES_H_
