#ifndef TARE_CALIB_DATA_FOLDERS_FILE_LIST_H_
#define TARE_CALIB_DATA_FOLDERS_FILE_LIST_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tare {

// Images, sound files, or files of arrays.
struct FileList {
  std::filesystem::path folder;
  // Relative to `folder`.
  std::vector<std::string> files;
  // One for each file, or none.
  std::vector<int64_t> labels;
  // For each label from a table, its line.
  std::vector<int64_t> label_lines;
  // As in DataLayout.
  std::string label_problem;
  std::vector<std::string> class_names;
  std::vector<std::string> notes;

  std::filesystem::path PathOf(size_t file) const { return folder / files[file]; }
  std::string PlaceOfLabel(size_t file) const;
};

// .npy or .npz
bool HasArrayExtension(const std::filesystem::path& path);
// Whether it is named like an image, like sound or like arrays.
bool HasSampleExtension(const std::filesystem::path& path);

}  // namespace tare

#endif  // TARE_CALIB_DATA_FOLDERS_FILE_LIST_H_
