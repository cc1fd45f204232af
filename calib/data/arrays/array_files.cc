#include "calib/data/arrays/array_files.h"

#include <fmt/format.h>

#include <set>
#include <string_view>
#include <utility>

#include "calib/data/arrays/byte_source.h"
#include "calib/data/arrays/idx.h"
#include "calib/data/arrays/npz.h"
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
      fmt::format("this is {}; give a .npy, .npz, IDX, image or sound file, or a folder of them",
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

}  // namespace

Result<ArrayFile> OpenArrays(const fs::path& path, Holding holding) {
  if (IsZip(path)) return OpenNpz(path, holding);
  if (IsIdxFile(path)) return OpenIdx(path);
  TARE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, std::ssize(kNpyMagic)));
  if (start != kNpyMagic) return WrongKind(path);
  TARE_ASSIGN_OR_RETURN(std::unique_ptr<ByteSource> source, OpenFile(path));
  return OneArray(OpenNpy(std::move(source), holding));
}

std::vector<DataPart> PartsOf(const FileList& list, const ArrayOpener& open) {
  std::vector<DataPart> parts;
  for (size_t i = 0; i < list.files.size(); ++i) {
    parts.push_back({list.files[i], [open, path = list.PathOf(i)](Holding holding) {
                       return open(path, holding);
                     }});
    if (list.labels.empty()) continue;
    parts.back().label = list.labels[i];
    parts.back().place_of_label = list.PlaceOfLabel(i);
  }
  return parts;
}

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

}  // namespace tare
