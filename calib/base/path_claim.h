#ifndef TARE_CALIB_BASE_PATH_CLAIM_H_
#define TARE_CALIB_BASE_PATH_CLAIM_H_

#include <filesystem>

#include "calib/base/descriptor.h"
#include "sdk/base/errors.h"

namespace tare {

// Tells other runs that a file is being worked on, while the result lives. It leaves no file
// behind, and claims nothing on a file system without locks.
Result<Descriptor> ClaimPath(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_CALIB_BASE_PATH_CLAIM_H_
