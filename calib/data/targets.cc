#include "calib/data/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "calib/data/arrays/array_dataset.h"
#include "calib/data/arrays/array_files.h"
#include "calib/data/folders/folder.h"
#include "calib/data/images/decode.h"
#include "calib/data/sound/sound_file.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

// Without entries if the file has no targets.
Result<ArrayFile> OpenTargetArrays(const fs::path& path, Holding holding,
                                   std::span<const DataInput> outputs) {
  TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenArrays(path, holding));
  ArrayFile targets;
  for (ArrayEntry& entry : file.entries) {
    if (std::ranges::count(outputs, entry.name, &DataInput::name) == 0) continue;
    targets.entries.push_back(std::move(entry));
  }
  if (targets.entries.empty()) return targets;
  for (const DataInput& output : outputs) {
    if (std::ranges::count(targets.entries, output.name, &ArrayEntry::name) > 0) continue;
    return InvalidArgument(
        fmt::format("there are targets for output '{}' but none for output '{}'; save an array "
                    "named after each output",
                    targets.entries[0].name, output.name));
  }
  return targets;
}

Result<std::unique_ptr<Dataset>> BindFolderOfTargets(const fs::path& path,
                                                     const std::vector<DataInput>& outputs,
                                                     const DataOptions& options) {
  const Result<FileList> list = ListFolder(path, /*expects_images=*/false);
  if (!list.ok() || !HasArrayExtension(list->files[0])) return nullptr;
  TARE_ASSIGN_OR_RETURN(
      const ArrayFile first,
      At(list->files[0], OpenTargetArrays(list->PathOf(0), Holding::kOneSample, outputs)));
  if (first.entries.empty()) return nullptr;
  const auto open = [outputs](const fs::path& file, Holding holding) {
    return OpenTargetArrays(file, holding, outputs);
  };
  return JoinParts(path.string(), PartsOf({.folder = list->folder, .files = list->files}, open), {},
                   outputs, options);
}

Result<std::unique_ptr<Dataset>> BindTargets(const fs::path& path,
                                             const std::vector<DataInput>& outputs,
                                             const DataOptions& options) {
  if (std::error_code error; fs::is_directory(path, error))
    return BindFolderOfTargets(path, outputs, options);
  if (HasImageContent(path) || HasSoundExtension(path) || !UnnamedParts(path).empty())
    return nullptr;
  TARE_ASSIGN_OR_RETURN(ArrayFile targets, OpenTargetArrays(path, Holding::kSamples, outputs));
  if (targets.entries.empty()) return nullptr;
  return MakeArrayDataset(path.string(), std::move(targets), outputs, options);
}

}  // namespace

Result<std::unique_ptr<Dataset>> OpenTargets(const fs::path& path, std::vector<DataInput> outputs,
                                             const DataOptions& options) {
  for (DataInput& output : outputs) output.role = "output";
  return At(path.string(), BindTargets(path, outputs, options));
}

}  // namespace tare
