#ifndef TARE_CALIB_DATA_IMAGE_FOLDER_H_
#define TARE_CALIB_DATA_IMAGE_FOLDER_H_

#include <filesystem>

#include "calib/data/image_list.h"
#include "sdk/base/errors.h"

namespace tare {

// The images that labels.csv lists, in its order. Without one, all images at any
// depth, sorted by path, and labelled by subfolder if there are class subfolders.
Result<ImageList> ListImages(const std::filesystem::path& folder);

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGE_FOLDER_H_
