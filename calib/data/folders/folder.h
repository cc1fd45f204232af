#ifndef TARE_CALIB_DATA_FOLDERS_FOLDER_H_
#define TARE_CALIB_DATA_FOLDERS_FOLDER_H_

#include <filesystem>

#include "calib/data/dataset.h"
#include "calib/data/folders/file_list.h"
#include "sdk/base/errors.h"

namespace tare {

// The files that labels.csv lists, in its order. Without one, all images, sounds or arrays at any
// depth, in the natural order of their paths, and labelled by subfolder if there are class
// subfolders.
Result<FileList> ListFolder(const std::filesystem::path& folder, bool expects_images,
                            const DataOptions& options = {});

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_FOLDER_H_
