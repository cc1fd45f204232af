#include "calib/model/batch_part.h"

#include <cstdlib>
#include <utility>

#include "calib/scheme/observers/kinds.h"

namespace tare {

BatchPart::BatchPart(std::unique_ptr<Observer> fresh) : fresh_state_(fresh->Save()) {
  if (dynamic_cast<MergeableObserver*>(fresh.get()) != nullptr) values_ = std::move(fresh);
}

void BatchPart::Observe(const Observation& observation) {
  if (values_ != nullptr) observation.ShowTo(*values_, 0);
  Range all = extremes_.value_or(Range());
  all.Include(observation.Extremes(0));
  extremes_ = all;
}

std::vector<double> BatchPart::Take() {
  const std::optional<Range> extremes = std::exchange(extremes_, std::nullopt);
  if (!extremes) return {};
  std::vector<double> part;
  if (values_ != nullptr) {
    part = values_->Save();
    values_->Restore(fresh_state_);
  }
  part.insert(part.begin(), {extremes->min, extremes->max});
  return part;
}

bool BatchPart::AddAll(std::span<const std::span<const double>> parts, Observer& observer) {
  auto* mergeable = dynamic_cast<MergeableObserver*>(&observer);
  bool seen = false;
  Range extremes;
  for (const std::span<const double> part : parts) {
    if (part.empty()) continue;
    seen = true;
    extremes.Include({static_cast<float>(part[0]), static_cast<float>(part[1])});
    // The workers have checked that they share a recipe.
    if (mergeable != nullptr && !mergeable->Merge(part.subspan(2))) std::abort();
  }
  if (seen && mergeable == nullptr) observer.Observe({}, extremes);
  return seen;
}

}  // namespace tare
