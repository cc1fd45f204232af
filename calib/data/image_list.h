#ifndef TARE_CALIB_DATA_IMAGE_LIST_H_
#define TARE_CALIB_DATA_IMAGE_LIST_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tare {

struct ImageList {
  std::filesystem::path folder;
  // Relative to `folder`.
  std::vector<std::string> files;
  // One for each file, or none.
  std::vector<int64_t> labels;
  std::vector<std::string> notes;
};

}  // namespace tare

#endif  // TARE_CALIB_DATA_IMAGE_LIST_H_
