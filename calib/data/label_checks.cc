#include "calib/data/label_checks.h"

#include <fmt/format.h>

namespace tare {

Status RequireLabels(const DataLayout& layout, std::string_view otherwise) {
  if (layout.has_labels) return {};
  if (!layout.label_problem.empty()) return InvalidArgument(layout.label_problem);
  return InvalidArgument(fmt::format(
      "the data has no labels; add an array 'labels', class folders or a labels.csv, or {}",
      otherwise));
}

Status CheckLabels(std::span<const int64_t> labels, std::span<const int64_t> indices,
                   int64_t classes, const Dataset& data) {
  // One class more or less would shift the numbers of all that follow it.
  const std::vector<std::string>& names = data.layout().class_names;
  if (!names.empty() && std::ssize(names) != classes) {
    return InvalidArgument(
        fmt::format("{} classes are named, from '{}' to '{}', but the model scores {}; {}",
                    names.size(), names.front(), names.back(), classes, kGiveClasses));
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0 || labels[i] >= classes) {
      return InvalidArgument(
          fmt::format("{} has label {}, but the model scores {} classes; number them from 0 to {}",
                      data.PlaceOfLabel(indices[i]), labels[i], classes, classes - 1));
    }
  }
  return {};
}

}  // namespace tare
