#ifndef TARE_CALIB_DATA_FOLDERS_FILE_FINDER_H_
#define TARE_CALIB_DATA_FOLDERS_FILE_FINDER_H_

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "sdk/base/errors.h"

namespace tare {

// Finds the file of a folder that a cell of a table stands for.
class FileFinder {
 public:
  explicit FileFinder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Returns its path from the folder. The cell may have backslashes, or another letter case or
  // normal form; or be an id, which is a sample's path or name without its extension.
  Result<std::string> Find(const std::string& cell);

 private:
  Status BuildIndex();

  std::filesystem::path folder_;
  // The samples, under each of their folded names. Most tables never need it.
  std::optional<std::multimap<std::string, std::string>> index_;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_FILE_FINDER_H_
