#include "calib/data/folder.h"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cstring>
#include <utility>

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
  std::vector<std::string> arrays;
  std::vector<std::string> others;
};

Status Visit(const std::string& name, Walk& walk) {
  const fs::path path = walk.root / name;
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    // A broken file that is named like an image is reported when it is read.
    if (HasArrayExtension(path)) {
      walk.arrays.push_back(name);
    } else {
      (IsSampleFile(path) ? walk.images : walk.others).push_back(name);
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

void LabelBySubfolder(const std::vector<std::string>& classes, FileList& list) {
  std::vector<int64_t> labels;
  for (const std::string& file : list.files) {
    const size_t slash = file.find('/');
    if (slash == std::string::npos) {
      list.notes.push_back(
          fmt::format("the files have no labels, since '{}' lies outside the subfolders", file));
      return;
    }
    labels.push_back(std::ranges::lower_bound(classes, file.substr(0, slash)) - classes.begin());
  }
  if (labels.front() == labels.back()) {
    list.notes.emplace_back("the files have no labels, since all lie in one subfolder");
    return;
  }
  list.labels = std::move(labels);
  list.notes.push_back(fmt::format("subfolders are classes in sorted order: '{}' is 0, '{}' is {}",
                                   classes.front(), classes.back(), classes.size() - 1));
}

}  // namespace

Result<FileList> ListFolder(const fs::path& folder, bool expects_images) {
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
  // A few arrays beside images are their statistics or the like, and the reverse.
  const bool of_arrays =
      walk.arrays.size() > walk.images.size() && (walk.images.empty() || !expects_images);
  // So that 2.npy comes before 10.npy, as the user numbered them.
  std::ranges::sort(walk.arrays, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  FileList list{.folder = folder, .files = std::move(of_arrays ? walk.arrays : walk.images)};
  std::vector<std::string>& skipped = of_arrays ? walk.images : walk.arrays;
  skipped.insert(skipped.end(), walk.others.begin(), walk.others.end());
  if (list.files.empty()) {
    if (skipped.empty()) return InvalidArgument("the folder is empty");
    return InvalidArgument(
        fmt::format("the folder has no JPEG, PNG or BMP images and no .npy or .npz files, only "
                    "files such as '{}'; convert them to one of these",
                    skipped[0]));
  }
  if (!skipped.empty()) {
    list.notes.push_back(fmt::format(
        "skipped what is not {}: '{}'{}", of_arrays ? ".npy or .npz" : "JPEG, PNG or BMP",
        skipped[0], skipped.size() > 1 ? fmt::format(" and {} more", skipped.size() - 1) : ""));
  }
  if (!subfolders.empty()) LabelBySubfolder(subfolders, list);
  return list;
}

}  // namespace tare
