#include "calib/data/shape_groups.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace tare {
namespace {

double CountValues(const ShapeGroups::Shapes& shapes) {
  double count = 0;
  for (const auto& shape : shapes)
    count += static_cast<double>(ElementCount(ToShape(shape)).factor());
  return count;
}

}  // namespace

void ShapeGroups::Add(const Shapes& shapes, int64_t count) {
  groups_.resize(samples() + count, numbers_.try_emplace(shapes, numbers_.size()).first->second);
}

void ShapeGroups::Describe(DataLayout& layout) const {
  std::vector<std::pair<Shapes, int32_t>> sorted(numbers_.begin(), numbers_.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& group) { return CountValues(group.first); });
  layout.samples = samples();
  layout.sample_shapes = sorted[0].first;
  layout.shape_groups.clear();
  if (sorted.size() == 1) return;
  std::vector<int32_t> by_size(sorted.size());
  for (int32_t i = 0; i < std::ssize(sorted); ++i) by_size[sorted[i].second] = i;
  for (const int32_t group : groups_) layout.shape_groups.push_back(by_size[group]);
}

}  // namespace tare
