#include <algorithm>
#include <fstream>
#include <vector>

#include "calib/data/dataset.h"
#include "calib/data/folders/labels_csv.h"
#include "calib/data/images/decode.h"
#include "calib/data/targets.h"
#include "tests/fuzz/readers/readers.h"

namespace tare::fuzz {
namespace {

namespace fs = std::filesystem;

// Out of order, since compressed data then starts over.
Result<Verdict> ReadEnds(Dataset& data) {
  const DataLayout& layout = data.layout();
  if (layout.samples < 1) return Internal("the data has no samples");
  for (const int64_t sample : {layout.samples - 1, int64_t{0}}) {
    const Result<Batch> batch = data.Read({&sample, 1});
    if (!batch.ok()) return Refused(batch.status());
    for (const Array& array : batch->inputs) {
      if (ElementCount(ToShape(array.shape)).factor() != std::ssize(array.values)) {
        return Internal("an array's values do not fill its shape");
      }
    }
    if (layout.has_labels == batch->labels.empty()) return Internal("the labels are not as said");
  }
  return Verdict::kRead;
}

}  // namespace

Result<Verdict> ExerciseArrays(const fs::path& file) {
  const Dim batch = Dim::Named("batch");
  const Dim length = Dim::Named("length");
  const std::vector<std::vector<DataInput>> models = {
      {{"x", {batch, 2, 3}}},
      {{"x", {batch, length}}},
      {{"x", {1, 1, Dim::Named("height"), Dim::Named("width")}, Preprocessing()}},
      {{.name = "x", .shape = {batch, length}, .integers = true, .index_limit = 9, .is_text = true},
       {.name = "mask", .shape = {batch, length}, .is_mask = true}}};
  Verdict best = Verdict::kRefused;
  for (const std::vector<DataInput>& ports : models) {
    for (const auto& data : {OpenDataset(file, ports, {}), OpenTargets(file, ports)}) {
      if (data.ok() && *data == nullptr) continue;
      TARE_ASSIGN_OR_RETURN(const Verdict verdict,
                            data.ok() ? ReadEnds(**data) : Refused(data.status()));
      best = std::max(best, verdict);
    }
  }
  return best;
}

Result<Verdict> ExerciseImage(const fs::path& file) {
  const Result<Picture> picture = DecodeImage(file);
  if (!picture.ok()) return Refused(picture.status());
  if (picture->pixels.empty() || picture->pixels.size() != picture->stride() * picture->height) {
    return Internal("the pixels do not fill the picture");
  }
  return Verdict::kRead;
}

Result<Verdict> ExerciseLabels(const fs::path& file) {
  for (const char* name : {"a.png", "b c.jpg", "d,e.npy"}) {
    std::ofstream(file.parent_path() / name).close();
  }
  const Result<FileList> list = ReadLabelsCsv(file);
  if (!list.ok()) return Refused(list.status());
  if (!list->label_problem.empty()) return Refused(InvalidArgument(list->label_problem));
  if (list->files.empty() || list->labels.size() != list->files.size() ||
      list->label_lines.size() != list->files.size() || std::ranges::min(list->labels) < 0) {
    return Internal("not every file has a label");
  }
  return Verdict::kRead;
}

}  // namespace tare::fuzz
