#include "calib/data/samples_view.h"

#include <algorithm>
#include <span>

#include "calib/data/sampling.h"
#include "calib/sim/feeds.h"

namespace tare {

std::vector<int64_t> CalibrationData::Select(const Selection& selection) const {
  std::vector<int64_t> included;
  for (int64_t position = 0; position < std::ssize(samples_); ++position) {
    if (selection.Includes(position)) included.push_back(samples_[position]);
  }
  if (std::ssize(included) <= selection.most) return included;
  if (const DataLayout& layout = feeder_.layout();
      selection.largest && !layout.shape_groups.empty()) {
    std::ranges::stable_sort(included, {}, [&](int64_t sample) { return layout.GroupOf(sample); });
    included.resize(selection.most);
    return included;
  }
  std::vector<int64_t> selected = ChooseSamples(std::ssize(included), selection.most, /*seed=*/0);
  for (int64_t& sample : selected) sample = included[sample];
  return selected;
}

Status CalibrationData::ForEach(const Selection& selection, const std::string& activity,
                           const Consumer& consume) {
  const auto pass_on = [&](const Batch& batch, std::span<const int64_t> indices) {
    return consume({ToTensors(batch.inputs), feeder_.FirstOfEachCall(indices), where_});
  };
  return feeder_.ForEachBatch(Select(selection), activity, pass_on, selection.shard);
}

}  // namespace tare
