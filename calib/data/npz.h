#ifndef TARE_CALIB_DATA_NPZ_H_
#define TARE_CALIB_DATA_NPZ_H_

#include <filesystem>

#include "calib/data/stored_array.h"
#include "sdk/base/errors.h"

namespace tare {

// Reads the header of every array in a .npz file.
Result<ArrayFile> OpenNpz(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_CALIB_DATA_NPZ_H_
