#include "calib/data/folders/file_list.h"

#include <fmt/format.h>
#include <strings.h>

#include "calib/data/images/decode.h"
#include "calib/data/sound/sound_file.h"

namespace tare {

std::string FileList::PlaceOfLabel(size_t file) const {
  if (label_lines.empty()) return fmt::format("'{}', by its subfolder,", files[file]);
  return fmt::format("labels.csv: line {}", label_lines[file]);
}

bool HasArrayExtension(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  return strcasecmp(extension.c_str(), ".npy") == 0 || strcasecmp(extension.c_str(), ".npz") == 0;
}

bool HasSampleExtension(const std::filesystem::path& path) {
  return HasImageExtension(path) || HasArrayExtension(path) || HasSoundExtension(path);
}

}  // namespace tare
