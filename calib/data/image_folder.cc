#include "calib/data/image_folder.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "calib/data/decode.h"
#include "calib/data/labels_csv.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

// What file managers and archivers leave behind.
bool IsLitter(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

Result<std::vector<std::string>> SortedNames(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    std::string name = it->path().filename().string();
    if (!IsLitter(name)) names.push_back(std::move(name));
  }
  if (error) return IoError(fmt::format("cannot list '{}': {}", folder.string(), error.message()));
  std::ranges::sort(names);
  return names;
}

struct Walk {
  fs::path root;
  // The folders that are being listed, to notice a link back to one.
  std::vector<fs::path> open_folders;
  std::vector<std::string> images;
  size_t skipped = 0;
  std::string first_skipped;
};

Status Visit(const std::string& name, Walk& walk) {
  const fs::path path = walk.root / name;
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    // A broken file that is named like an image is reported when it is read.
    if (HasImageExtension(path) || HasImageContent(path)) {
      walk.images.push_back(name);
    } else if (walk.skipped++ == 0) {
      walk.first_skipped = name;
    }
    return {};
  }
  for (const fs::path& open : walk.open_folders) {
    if (fs::equivalent(open, path, error)) return {};
  }
  TARE_ASSIGN_OR_RETURN(const std::vector<std::string> children, SortedNames(path));
  walk.open_folders.push_back(path);
  for (const std::string& child : children) {
    TARE_RETURN_IF_ERROR(Visit(fmt::format("{}/{}", name, child), walk));
  }
  walk.open_folders.pop_back();
  return {};
}

void LabelBySubfolder(const std::vector<std::string>& classes, ImageList& list) {
  std::vector<int64_t> labels;
  for (const std::string& file : list.files) {
    const size_t slash = file.find('/');
    if (slash == std::string::npos) {
      list.notes.push_back(
          fmt::format("the images have no labels, since '{}' lies outside the subfolders", file));
      return;
    }
    labels.push_back(std::ranges::lower_bound(classes, file.substr(0, slash)) - classes.begin());
  }
  if (labels.front() == labels.back()) {
    list.notes.emplace_back("the images have no labels, since all lie in one subfolder");
    return;
  }
  list.labels = std::move(labels);
  list.notes.push_back(fmt::format("subfolders are classes in sorted order: '{}' is 0, '{}' is {}",
                                   classes.front(), classes.back(), classes.size() - 1));
}

}  // namespace

Result<ImageList> ListImages(const fs::path& folder) {
  TARE_ASSIGN_OR_RETURN(const std::vector<std::string> names, SortedNames(folder));
  for (const std::string& name : names) {
    if (strcasecmp(name.c_str(), "labels.csv") == 0) return At(name, ReadLabelsCsv(folder / name));
  }

  Walk walk{.root = folder, .open_folders = {folder}};
  std::vector<std::string> subfolders;
  for (const std::string& name : names) {
    TARE_RETURN_IF_ERROR(Visit(name, walk));
    std::error_code error;
    if (fs::is_directory(folder / name, error)) subfolders.push_back(name);
  }
  if (walk.images.empty()) {
    if (walk.skipped == 0) return InvalidArgument("the folder is empty");
    return InvalidArgument(
        fmt::format("the folder has no JPEG, PNG or BMP images, only files such as '{}'; give a "
                    "folder of images, or one .npy or .npz file with all samples",
                    walk.first_skipped));
  }
  ImageList list{.folder = folder, .files = std::move(walk.images)};
  if (walk.skipped > 0) {
    list.notes.push_back(
        fmt::format("skipped what is not JPEG, PNG or BMP: '{}'{}", walk.first_skipped,
                    walk.skipped > 1 ? fmt::format(" and {} more", walk.skipped - 1) : ""));
  }
  if (!subfolders.empty()) LabelBySubfolder(subfolders, list);
  return list;
}

}  // namespace tare
