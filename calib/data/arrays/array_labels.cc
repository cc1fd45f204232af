#include "calib/data/arrays/array_labels.h"

#include <fmt/format.h>

#include <algorithm>

#include "calib/data/arrays/binding.h"
#include "calib/data/arrays/number_type.h"

namespace tare {
namespace {

Result<int64_t> ReadLabel(StoredArray& labels, int64_t sample) {
  std::vector<float> row(labels.sample_size());
  TARE_RETURN_IF_ERROR(labels.Read(sample, row));
  if (row.size() == 1) {
    if (IsInteger(row[0])) return static_cast<int64_t>(row[0]);
    return Unsupported(fmt::format("{} is not a class number", row[0]));
  }
  const auto hot = std::ranges::find(row, 1.0f);
  if (labels.shape().back() == std::ssize(row) && hot != row.end() &&
      std::ranges::count(row, 0.0f) == std::ssize(row) - 1) {
    return hot - row.begin();
  }
  return Unsupported("it is neither a class number nor a one-hot row");
}

}  // namespace

Result<std::vector<int64_t>> ReadClassLabels(ArrayEntry& labels, int64_t samples) {
  TARE_RETURN_IF_ERROR(At(Describe(labels), labels.array.status()));
  if (labels.array->shape()[0] != samples) {
    return InvalidArgument(fmt::format("there are {} samples but {} labels; save one for each",
                                       samples, labels.array->shape()[0]));
  }
  std::vector<int64_t> classes;
  for (int64_t sample = 0; sample < samples; ++sample) {
    const Result<int64_t> label = ReadLabel(*labels.array, sample);
    if (!label.ok())
      return At(fmt::format("sample {} of {}", sample, Describe(labels)), label.status());
    classes.push_back(*label);
  }
  return classes;
}

Status CheckTokenLabels(const ArrayEntry& labels, const ArrayEntry& ids) {
  TARE_RETURN_IF_ERROR(At(Describe(labels), labels.array.status()));
  if (labels.array->shape() == ids.array->shape()) return {};
  return InvalidArgument(fmt::format(
      "{} is {}, but {} is {}; a language model has a label for each token, and Tare shifts them",
      Describe(labels), ToString(ToShape(labels.array->shape())), Describe(ids),
      ToString(ToShape(ids.array->shape()))));
}

Status AppendTokenLabels(StoredArray& labels, int64_t sample, std::vector<int64_t>& all) {
  std::vector<float> row(labels.sample_size());
  TARE_RETURN_IF_ERROR(labels.Read(sample, row));
  for (const float label : row) {
    if (!IsInteger(label)) return InvalidArgument(fmt::format("{} is not a token id", label));
    all.push_back(static_cast<int64_t>(label));
  }
  return {};
}

}  // namespace tare
