#ifndef TARE_CALIB_DATA_PATH_CLAIM_H_
#define TARE_CALIB_DATA_PATH_CLAIM_H_

#include <filesystem>

#include "sdk/base/errors.h"

namespace tare {

// Tells other processes that a file is being worked on, until this one ends. It leaves no file
// behind, and claims nothing on a file system without locks.
Status ClaimPath(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_CALIB_DATA_PATH_CLAIM_H_
