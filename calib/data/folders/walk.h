#ifndef TARE_CALIB_DATA_FOLDERS_WALK_H_
#define TARE_CALIB_DATA_FOLDERS_WALK_H_

#include <filesystem>
#include <string>
#include <vector>

#include "sdk/base/errors.h"

// What a folder holds, without what operating systems, file managers and archivers leave there.
namespace tare {

// Its own entries, sorted as text.
Result<std::vector<std::string>> ListEntries(const std::filesystem::path& folder);

// Its files at any depth, by their paths from it, each folder's in the order above.
Result<std::vector<std::string>> ListFiles(const std::filesystem::path& folder);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_WALK_H_
