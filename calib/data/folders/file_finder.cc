#include "calib/data/folders/file_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "calib/data/folders/file_list.h"
#include "calib/data/folders/names.h"
#include "calib/data/folders/walk.h"

namespace tare {

namespace fs = std::filesystem;

Status FileFinder::BuildIndex() {
  TARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles(folder_));
  auto& index = index_.emplace();
  for (const std::string& file : files) {
    const std::optional<std::string> folded = Folded(file);
    if (!folded || !HasSampleExtension(file)) continue;
    const fs::path path = *folded;
    for (const fs::path& key :
         std::set{path, path.parent_path() / path.stem(), path.filename(), path.stem()}) {
      index.emplace(key.string(), file);
    }
  }
  return {};
}

Result<std::string> FileFinder::Find(const std::string& cell) {
  std::string path = cell;
  std::ranges::replace(path, '\\', '/');
  for (const std::string& exact : {cell, path}) {
    if (std::error_code error; fs::is_regular_file(folder_ / exact, error)) return exact;
  }
  const std::optional<std::string> key = Folded(fs::path(path).lexically_normal().string());
  if (!key) return InvalidArgument("it is not UTF-8 text; save the table as CSV in UTF-8");
  if (!index_) TARE_RETURN_IF_ERROR(BuildIndex());
  const auto [first, end] = index_.value().equal_range(*key);
  if (first == end) {
    return InvalidArgument(fmt::format("there is no file '{}'; paths start at this folder", cell));
  }
  if (std::next(first) == end) return first->second;
  return Unsupported(fmt::format("'{}' may be '{}' or '{}'; write the whole path", cell,
                                 first->second, std::next(first)->second));
}

}  // namespace tare
