#include "calib/data/dataset.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "calib/data/array_dataset.h"
#include "calib/data/byte_source.h"
#include "calib/data/decode.h"
#include "calib/data/folder.h"
#include "calib/data/idx.h"
#include "calib/data/image_dataset.h"
#include "calib/data/joined_dataset.h"
#include "calib/data/npy.h"
#include "calib/data/npz.h"
#include "models/load/file_kind.h"

namespace tare {
namespace {

namespace fs = std::filesystem;

Status WrongKind(const fs::path& path) {
  const std::optional<FileKind> kind = RecogniseFile(path);
  if (kind && kind->holds == FileKind::Holds::kNothing) {
    return InvalidArgument(fmt::format("this is {}, not the data; {}", kind->name, kind->remedy));
  }
  const fs::path extension = path.extension();
  if (extension == ".csv") {
    return InvalidArgument(
        "this is a table; save its numbers with numpy.save, or if it labels files, call it "
        "labels.csv and give their folder");
  }
  const bool is_model = extension == ".onnx" || extension == ".tflite" || extension == ".tare";
  const std::string_view unknown = is_model ? "a model" : "not a kind of data that Tare reads";
  return InvalidArgument(
      fmt::format("this is {}; give a .npy, .npz, IDX or image file, or a folder of them",
                  kind ? kind->name : unknown));
}

bool IsZip(const fs::path& path) {
  const Result<std::string> start = ReadStart(path, 2);
  return start.ok() && *start == "PK";
}

ArrayFile OneArray(Result<StoredArray> array) {
  ArrayFile file;
  file.entries.push_back({"", std::move(array)});
  return file;
}

Result<ArrayFile> OpenArrays(const fs::path& path, Holding holding = Holding::kSamples) {
  if (IsZip(path)) return OpenNpz(path, holding);
  if (IsIdxFile(path)) return OpenIdx(path);
  TARE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, std::ssize(kNpyMagic)));
  if (start != kNpyMagic) return WrongKind(path);
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source, OpenFile(path));
  return OneArray(OpenNpy(std::move(source), holding));
}

std::vector<DataPart> PartsOf(const FileList& list) {
  std::vector<DataPart> parts;
  for (size_t i = 0; i < list.files.size(); ++i) {
    parts.push_back({list.files[i], [path = list.PathOf(i)](Holding holding) {
                       return OpenArrays(path, holding);
                     }});
    if (list.labels.empty()) continue;
    parts.back().label = list.labels[i];
    parts.back().place_of_label = list.PlaceOfLabel(i);
  }
  return parts;
}

// What numpy.savez(file, *samples) writes; empty for any other file.
std::vector<DataPart> UnnamedParts(const fs::path& path) {
  const Result<std::vector<NpzMember>> members = ListNpz(path);
  if (!members.ok() || members->size() < 2) return {};
  std::vector<DataPart> parts;
  std::set<size_t> ranks;
  for (const NpzMember& member : *members) {
    if (member.name != fmt::format("arr_{}", parts.size())) return {};
    const Result<StoredArray> array = member.open(Holding::kSamples);
    // Otherwise some are labels or the like.
    if (array.ok()) ranks.insert(array->shape().size());
    if (ranks.size() > 1) return {};
    parts.push_back({fmt::format("array '{}'", member.name),
                     [member](Holding holding) { return OneArray(member.open(holding)); }});
  }
  return parts;
}

Result<std::unique_ptr<Dataset>> OpenByName(const fs::path& path, std::span<const DataInput> inputs,
                                            const DataOptions& options) {
  TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenArrays(path));
  return MakeArrayDataset(path.string(), std::move(file), inputs, options);
}

Result<std::unique_ptr<Dataset>> OpenFileOfArrays(const fs::path& path,
                                                  std::span<const DataInput> inputs,
                                                  const DataOptions& options) {
  std::vector<DataPart> parts = UnnamedParts(path);
  if (parts.empty() || inputs.size() > 1) return OpenByName(path, inputs, options);
  auto joined =
      JoinParts(path.string(), std::move(parts),
                {"its unnamed arrays are all taken as samples, in their order"}, inputs, options);
  if (joined.ok()) return joined;
  auto one = OpenByName(path, inputs, options);
  return one.ok() ? std::move(one) : std::move(joined);
}

Result<std::unique_ptr<Dataset>> Open(const fs::path& path, std::span<const DataInput> inputs,
                                      const DataOptions& options) {
  if (inputs.empty()) return InvalidArgument("the model has no input to feed");
  if (HasImageContent(path)) {
    return MakeImageDataset({.files = {path.string()}}, inputs, options.threads);
  }
  std::error_code error;
  if (!fs::is_directory(path, error)) return OpenFileOfArrays(path, inputs, options);
  if (const std::vector<fs::path> sets = FindIdxImages(path); !sets.empty()) {
    TARE_ASSIGN_OR_RETURN(ArrayFile file, OpenIdxSplit(sets, options.split));
    return MakeArrayDataset(path.string(), std::move(file), inputs, options);
  }
  TARE_ASSIGN_OR_RETURN(FileList list,
                        ListFolder(path, /*expects_images=*/inputs[0].preprocessing.has_value()));
  if (std::ranges::count(list.files, "labels.npy") > 0) {
    return InvalidArgument(
        "each array of a folder holds samples, but there is a labels.npy; save it with them, as "
        "numpy.savez(file, samples, labels=labels) does");
  }
  if (HasArrayExtension(list.files[0]))
    return JoinParts(path.string(), PartsOf(list), list.notes, inputs, options);
  return MakeImageDataset(std::move(list), inputs, options.threads);
}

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
                                                     const std::vector<DataInput>& outputs) {
  const Result<FileList> list = ListFolder(path, /*expects_images=*/false);
  if (!list.ok() || !HasArrayExtension(list->files[0])) return nullptr;
  TARE_ASSIGN_OR_RETURN(
      const ArrayFile first,
      At(list->files[0], OpenTargetArrays(list->PathOf(0), Holding::kOneSample, outputs)));
  if (first.entries.empty()) return nullptr;
  std::vector<DataPart> parts;
  for (size_t i = 0; i < list->files.size(); ++i) {
    parts.push_back({list->files[i], [file = list->PathOf(i), outputs](Holding holding) {
                       return OpenTargetArrays(file, holding, outputs);
                     }});
  }
  return JoinParts(path.string(), std::move(parts), {}, outputs, {});
}

Result<std::unique_ptr<Dataset>> BindTargets(const fs::path& path,
                                             const std::vector<DataInput>& outputs) {
  if (std::error_code error; fs::is_directory(path, error))
    return BindFolderOfTargets(path, outputs);
  if (HasImageContent(path) || !UnnamedParts(path).empty()) return nullptr;
  TARE_ASSIGN_OR_RETURN(ArrayFile targets, OpenTargetArrays(path, Holding::kSamples, outputs));
  if (targets.entries.empty()) return nullptr;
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
