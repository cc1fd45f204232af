#include "calib/data/calibration_data.h"

#include <algorithm>

#include "calib/data/sampling.h"

namespace tare {

Result<CalibrationData> CalibrationData::Of(const Graph& graph, std::unique_ptr<Dataset> dataset,
                                            int64_t batch_size, std::string where, Few few) {
  TARE_ASSIGN_OR_RETURN(
      Feeder feeder, At(where, Feeder::Of(graph, std::move(dataset), {.batch_size = batch_size})));
  std::vector<int64_t> samples = feeder.AllSamples();
  return CalibrationData(std::make_shared<Feeder>(std::move(feeder)), std::move(samples),
                         std::move(where), few);
}

std::vector<int64_t> CalibrationData::Select(const Selection& selection) const {
  std::vector<int64_t> included;
  for (int64_t position = 0; position < std::ssize(samples_); ++position) {
    if (selection.Includes(position)) included.push_back(samples_[position]);
  }
  if (std::ssize(included) <= selection.most) return included;
  if (const DataLayout& layout = feeder_->layout();
      selection.largest && !layout.shape_groups.empty()) {
    std::ranges::stable_sort(included, {}, [&](int64_t sample) { return layout.GroupOf(sample); });
  } else if (few_ == Few::kSpread) {
    std::vector<int64_t> spread = ChooseSamples(std::ssize(included), selection.most, /*seed=*/0);
    for (int64_t& sample : spread) sample = included[sample];
    return spread;
  }
  included.resize(selection.most);
  return included;
}

}  // namespace tare
