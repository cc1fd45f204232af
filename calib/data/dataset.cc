#include "calib/data/dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "calib/data/array_dataset.h"
#include "calib/data/byte_source.h"
#include "calib/data/decode.h"
#include "calib/data/idx.h"
#include "calib/data/image_dataset.h"
#include "calib/data/image_folder.h"
#include "calib/data/npy.h"
#include "calib/data/npz.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

Status WrongKind(const fs::path& path, std::string_view start) {
  if (start.empty()) return InvalidArgument("the file is empty");
  if (start.starts_with("version https://git-lfs")) {
    return InvalidArgument("this is a Git LFS pointer, not the data; run 'git lfs pull'");
  }
  const fs::path extension = path.extension();
  if (extension == ".csv") {
    return InvalidArgument(
        "this is a table; save its numbers with numpy.save, or if it labels images, call it "
        "labels.csv and give their folder");
  }
  std::string_view kind = "not a kind of data that Tare reads";
  if (start.starts_with("\x89HDF")) kind = "an HDF5 file";
  if (start.starts_with("\x1f\x8b")) kind = "a gzip archive that must be unpacked";
  if (start.starts_with("\x80")) kind = "a Python pickle, which is never loaded";
  if (extension == ".onnx" || extension == ".tflite" || extension == ".tare") kind = "a model";
  return InvalidArgument(fmt::format(
      "this is {}; give a .npy or .npz file, an IDX file or folder, or a folder of images", kind));
}

Result<ArrayFile> OpenArrays(const fs::path& path) {
  TARE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, 32));
  if (start.starts_with("PK")) return OpenNpz(path);
  if (IsIdxFile(path)) return OpenIdx(path);
  if (!start.starts_with(kNpyMagic)) return WrongKind(path, start);
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source, OpenFile(path));
  ArrayFile file;
  file.entries.push_back({"", OpenNpy(std::move(source))});
  return file;
}

Result<std::unique_ptr<Dataset>> Open(const fs::path& path, std::span<const DataInput> inputs,
                                      const DataOptions& options) {
  if (inputs.empty()) return InvalidArgument("the model has no input to feed");
  if (HasImageContent(path)) {
    return MakeImageDataset({.files = {path.string()}}, inputs, options.threads);
  }
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenArrays(path));
    return MakeArrayDataset(path.string(), std::move(file), inputs, options);
  }
  if (const std::vector<fs::path> sets = FindIdxImages(path); !sets.empty()) {
    TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenIdxSplit(sets, options.split));
    return MakeArrayDataset(path.string(), std::move(file), inputs, options);
  }
  TARE_ASSIGN_OR_RETURN(ImageList list, ListImages(path));
  return MakeImageDataset(std::move(list), inputs, options.threads);
}

Result<std::unique_ptr<Dataset>> BindTargets(const fs::path& path,
                                             std::span<const DataInput> outputs) {
  std::error_code error;
  if (fs::is_directory(path, error) || HasImageContent(path)) return nullptr;
  TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenArrays(path));
  ArrayFile targets;
  for (ArrayEntry& entry : file.entries) {
    if (std::ranges::count(outputs, entry.name, &DataInput::name) == 0) continue;
    targets.entries.push_back(std::move(entry));
  }
  if (targets.entries.empty()) return nullptr;
  for (const DataInput& output : outputs) {
    if (std::ranges::count(targets.entries, output.name, &ArrayEntry::name) > 0) continue;
    return InvalidArgument(
        fmt::format("there are targets for output '{}' but none for output '{}'; save an array "
                    "named after each output",
                    targets.entries[0].name, output.name));
  }
  return MakeArrayDataset(path.string(), std::move(targets), outputs, {});
}

}  // namespace

Result<std::unique_ptr<Dataset>> OpenDataset(const fs::path& path,
                                             std::span<const DataInput> inputs,
                                             const DataOptions& options) {
  return At(path.string(), Open(path, inputs, options));
}

Result<std::unique_ptr<Dataset>> OpenTargets(const fs::path& path, std::vector<DataInput> outputs) {
  for (DataInput& output : outputs) output.role = "output";
  return At(path.string(), BindTargets(path, outputs));
}

}  // namespace tare
