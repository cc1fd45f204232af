#include "calib/data/folders/folder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <set>
#include <tuple>
#include <utility>

#include "calib/data/folders/classes.h"
#include "calib/data/folders/labels_csv.h"
#include "calib/data/folders/names.h"
#include "calib/data/folders/walk.h"
#include "calib/data/images/decode.h"
#include "calib/data/sound/sound_file.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

bool NamesASplit(const std::string& name) {
  constexpr std::array kSplits{"calib", "calibration", "dev", "eval",  "test",      "testing",
                               "train", "training",    "val", "valid", "validation"};
  // As a word of its own, as in "seg_train" or "val2017".
  std::string letters = name;
  std::ranges::replace_if(letters, [](uint8_t c) { return std::isalpha(c) == 0; }, ' ');
  const std::string words = ' ' + letters + ' ';
  return std::ranges::any_of(kSplits, [&](const char* split) {
    return strcasestr(words.c_str(), fmt::format(" {} ", split).c_str()) != nullptr;
  });
}

Status LabelBySubfolder(std::vector<std::string> subfolders,
                        std::span<const std::string> class_list, FileList& list) {
  std::vector<std::string> names;
  for (const std::string& file : list.files) {
    const size_t slash = file.find('/');
    if (slash == std::string::npos) {
      return InvalidArgument(fmt::format("'{}' lies outside the subfolders of the classes", file));
    }
    names.push_back(file.substr(0, slash));
  }
  if (class_list.empty() && std::ranges::count(names, names[0]) == std::ssize(names)) {
    return InvalidArgument(
        fmt::format("all files lie in one subfolder; if that is a class, {}", kGiveClasses));
  }
  // An empty subfolder holds the place of a class, but one with only other files is none.
  const std::set<std::string> used(names.begin(), names.end());
  std::erase_if(subfolders, [&](const std::string& name) {
    if (used.contains(name)) return false;
    const Result<std::vector<std::string>> entries = ListEntries(list.folder / name);
    return !entries.ok() || !entries->empty();
  });
  // One alone may be a class, such as the vehicle "train".
  if (class_list.empty() && std::ranges::count_if(used, NamesASplit) > 1 &&
      2 * std::ranges::count_if(used, NamesASplit) >= std::ssize(used)) {
    return InvalidArgument(fmt::format(
        "the subfolders '{}' are splits of a data set, not classes; give one of them as the data",
        fmt::join(subfolders, "', '")));
  }
  return NumberClasses(names, subfolders, class_list, list);
}

Result<FileList> ListSamples(const fs::path& folder, bool expects_images,
                             const DataOptions& options) {
  TARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles(folder));
  std::vector<std::string> images;
  std::vector<std::string> sounds;
  std::vector<std::string> arrays;
  std::vector<std::string> others;
  for (const std::string& file : files) {
    if (HasArrayExtension(file)) {
      arrays.push_back(file);
    } else if (HasSoundExtension(file)) {
      sounds.push_back(file);
    } else {
      // A broken file that is named like an image is reported when it is read.
      (HasImageExtension(file) || HasImageContent(folder / file) ? images : others).push_back(file);
    }
  }
  // A few files of another kind are statistics, cover art or the like.
  std::vector<std::string>* chosen = &images;
  std::string_view formats = kImageFormats;
  if (images.empty() || !expects_images) {
    if (arrays.size() > chosen->size())
      std::tie(chosen, formats) = std::pair(&arrays, ".npy or .npz");
    if (!sounds.empty() && sounds.size() >= chosen->size())
      std::tie(chosen, formats) = std::pair(&sounds, kSoundFormats);
  }
  FileList list{.folder = folder, .files = std::exchange(*chosen, {})};
  if (chosen != &images || !options.sorts_images_as_text)
    std::ranges::sort(list.files, IsNaturallyBefore);
  std::vector<std::string> skipped;
  for (const auto* rest : {&images, &arrays, &sounds, &others})
    skipped.insert(skipped.end(), rest->begin(), rest->end());
  if (list.files.empty()) {
    if (skipped.empty()) return InvalidArgument("the folder is empty");
    return InvalidArgument(fmt::format(
        "the folder has no {} images, no {} sound and no .npy or .npz files, only files such as "
        "'{}'; convert them to one of these",
        kImageFormats, kSoundFormats, skipped[0]));
  }
  if (!skipped.empty()) {
    list.notes.push_back(
        fmt::format("skipped what is not {}: '{}'{}", formats, skipped[0],
                    skipped.size() > 1 ? fmt::format(" and {} more", skipped.size() - 1) : ""));
  }
  return list;
}

}  // namespace

Result<FileList> ListFolder(const fs::path& folder, bool expects_images,
                            const DataOptions& options) {
  TARE_ASSIGN_OR_RETURN(std::vector<std::string> names, ListEntries(folder));
  std::string table_problem;
  for (const std::string& name : names) {
    if (strcasecmp(name.c_str(), "labels.csv") != 0) continue;
    Result<FileList> listed = ReadLabelsCsv(folder / name, options.class_list);
    if (listed.status().code() != StatusCode::kUnsupported) return listed;
    table_problem = listed.status().message();
  }
  TARE_ASSIGN_OR_RETURN(FileList list, ListSamples(folder, expects_images, options));
  std::erase_if(names, [&](const std::string& name) {
    std::error_code error;
    return !fs::is_directory(folder / name, error);
  });
  list.label_problem = table_problem;
  if (table_problem.empty() && !names.empty()) {
    list.label_problem = LabelBySubfolder(names, options.class_list, list).message();
  }
  return list;
}

}  // namespace tare
