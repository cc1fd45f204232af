#include "calib/data/calibration_data.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numeric>

#include "calib/data/sampling.h"
#include "calib/data/streams/clips.h"

namespace tare {
namespace {

// One step of a stream shows little of what the model meets.
constexpr int64_t kStepsPerSample = 8;

}  // namespace

Result<CalibrationData> CalibrationData::Of(const Graph& graph, std::unique_ptr<Dataset> dataset,
                                            int64_t batch_size, std::string where, Few few) {
  TARE_ASSIGN_OR_RETURN(
      Feeder feeder, At(where, Feeder::Of(graph, std::move(dataset), {.batch_size = batch_size})));
  std::vector<int64_t> samples = feeder.AllSamples();
  return CalibrationData(std::make_shared<Feeder>(std::move(feeder)), std::move(samples),
                         std::move(where), few);
}

void CalibrationData::Draw(int64_t count, uint64_t seed, double held_out, bool sets_aside) {
  // Fewer measure too little to be worth their loss.
  constexpr int64_t kFewestUnseen = 10;
  const int64_t total = std::ssize(samples_);
  const DataLayout& layout = feeder_->layout();
  if (layout.has_streams()) count *= kStepsPerSample;
  const int64_t wanted =
      total < 3 * kFewestUnseen ? 0 : std::clamp(total / 4, kFewestUnseen, MostMeasured());
  const auto choose = [seed](const std::vector<int64_t>& among, int64_t most) {
    std::vector<int64_t> chosen = ChooseSamples(std::ssize(among), most, seed);
    for (int64_t& index : chosen) index = among[index];
    return chosen;
  };
  std::vector<int64_t> rest;
  if (layout.has_streams()) {
    if (sets_aside || total >= count + wanted)
      unseen_ = ChooseClips(layout, samples_, wanted, seed);
    std::ranges::set_difference(samples_, unseen_, std::back_inserter(rest));
    samples_ = choose(rest, count);
    return;
  }
  if (sets_aside && held_out == 0) count = std::min(count, total - wanted);
  std::vector<int64_t> chosen = choose(samples_, count);
  std::ranges::set_difference(samples_, chosen, std::back_inserter(rest));
  samples_ = std::move(chosen);
  unseen_ = std::ssize(rest) >= std::max(wanted, kFewestUnseen)
                ? choose(rest, MostMeasured())
                : Select({.share = held_out, .held_out = true, .most = MostMeasured()});
  if (std::ssize(unseen_) < kFewestUnseen) unseen_.clear();
}

int64_t CalibrationData::MostMeasured() const {
  constexpr int64_t kMostValues = int64_t{1} << 23;
  const std::vector<int64_t>& shape = feeder_->layout().sample_shapes[0];
  const int64_t values = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  return std::clamp<int64_t>(kMostValues / std::max<int64_t>(values, 1), 64,
                             feeder_->layout().has_streams() ? 512 * kStepsPerSample : 512);
}

void CalibrationData::Drop(std::span<const int64_t> samples) {
  const auto is_dropped = [&](int64_t each) { return std::ranges::binary_search(samples, each); };
  std::erase_if(samples_, is_dropped);
  std::erase_if(unseen_, is_dropped);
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
