#include "calib/verify/quality/meter.h"

#include <algorithm>
#include <map>

#include "calib/verify/quality/learn_gauges.h"

namespace tare {

void QualityMeter::Add(std::span<const at::Tensor> wanted, std::span<const at::Tensor> actual,
                       std::span<const int64_t> samples) {
  if (graph_ == nullptr) {
    for (size_t i = 0; i < wanted.size(); ++i)
      tallies_[i].Add(wanted[i].cpu(), actual[i].cpu(), samples);
    return;
  }
  wanted_.emplace_back();
  actual_.emplace_back();
  samples_.emplace_back(samples.begin(), samples.end());
  for (size_t i = 0; i < wanted.size(); ++i) {
    wanted_.back().push_back(wanted[i].cpu().clone());
    actual_.back().push_back(actual[i].cpu().clone());
    waiting_values_ += wanted[i].numel();
  }
  waiting_calls_ += wanted.empty() ? 0 : wanted[0].size(0);
  constexpr int64_t kEnoughCalls = 512;
  constexpr int64_t kMostValues = int64_t{1} << 23;
  if (waiting_calls_ >= kEnoughCalls || waiting_values_ >= kMostValues) Learn();
}

void QualityMeter::Learn() {
  for (Gauge& gauge : LearnGauges(*std::exchange(graph_, nullptr), kinds_, wanted_))
    tallies_.emplace_back(std::move(gauge));
  for (size_t i = 0; i < wanted_.size(); ++i)
    Add(std::exchange(wanted_[i], {}), std::exchange(actual_[i], {}), samples_[i]);
}

Quality QualityMeter::Finish() {
  if (graph_ != nullptr) Learn();
  Quality quality;
  std::map<int64_t, Quality::Sample> by_index;
  for (const Tally& tally : tallies_) {
    for (QualityCheck& check : tally.Checks()) {
      check.tensor = &tally - tallies_.data();
      quality.checks.push_back(std::move(check));
    }
    for (const Quality::Sample& sample : tally.Samples()) {
      Quality::Sample& worst = by_index.try_emplace(sample.index, sample).first->second;
      if (sample.check.db < worst.check.db) worst = sample;
    }
  }
  constexpr size_t kWorstSamples = 5;
  std::vector<Quality::Sample>& samples = quality.worst_samples;
  for (auto& [index, sample] : by_index) samples.push_back(std::move(sample));
  std::ranges::stable_sort(samples, {}, [](const Quality::Sample& each) { return each.check.db; });
  samples.resize(std::min(samples.size(), kWorstSamples));
  return quality;
}

std::vector<Gauge> QualityMeter::gauges() const {
  std::vector<Gauge> gauges;
  for (const Tally& tally : tallies_) gauges.push_back(tally.gauge());
  return gauges;
}

}  // namespace tare
