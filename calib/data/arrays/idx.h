#ifndef TARE_CALIB_DATA_ARRAYS_IDX_H_
#define TARE_CALIB_DATA_ARRAYS_IDX_H_

#include <filesystem>
#include <vector>

#include "calib/data/arrays/stored_array.h"
#include "calib/data/dataset.h"
#include "sdk/base/errors.h"

namespace tare {

// By its content. It may be gzipped.
bool IsIdxFile(const std::filesystem::path& path);

// Opens the file and, if it is named like "t10k-images-idx3-ubyte", the labels beside it.
Result<ArrayFile> OpenIdx(const std::filesystem::path& path);

// The files of `folder` that are named like MNIST's images, sorted.
std::vector<std::filesystem::path> FindIdxImages(const std::filesystem::path& folder);

// Opens the only one of `images`, or the one for `split`.
Result<ArrayFile> OpenIdxSplit(const std::vector<std::filesystem::path>& images,
                               DataOptions::Split split);

}  // namespace tare

#endif  // TARE_CALIB_DATA_ARRAYS_IDX_H_
