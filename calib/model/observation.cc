#include "calib/model/observation.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "calib/scheme/observers/histogram.h"
#include "calib/scheme/observers/kinds.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/tensors.h"

namespace tare {
namespace {

using sim::ExtremesOfRows;

at::Tensor CountsOnGpu(const at::Tensor& rows, const at::Tensor& extremes_of_rows) {
  const at::Tensor extremes = ExtremesOfRows(extremes_of_rows.view({1, -1}));
  at::Tensor counts = rows.new_zeros({kHistogramBins + 1}, at::kLong);
  const gpu::Addresses on(rows.device());
  gpu::Launch(cuda::HistogramPass{rows.numel(), on.Of<float>(rows), on.Of<cuda::Extremes>(extremes),
                                  reinterpret_cast<uint64_t*>(on.Of<int64_t>(counts))},
              rows.device());
  return counts;
}

// Fewer do not repay merging the bins.
constexpr int64_t kValuesPerThread = 4 * kHistogramBins;

void CountOnThreads(std::span<const float> values, const Range& extremes,
                    MergeableObserver& observer) {
  std::mutex merging;
  at::parallel_for(0, std::ssize(values), kValuesPerThread, [&](int64_t begin, int64_t end) {
    Histogram part;
    part.Add(values.subspan(begin, end - begin), extremes);
    const std::lock_guard lock(merging);
    observer.Add(std::move(part));
  });
}

std::optional<int64_t> FirstRowNotFinite(const at::Tensor& extremes) {
  const auto ends = sim::SpanOf<float>(extremes);
  const auto found = std::ranges::find_if(ends, [](float x) { return !std::isfinite(x); });
  return found == ends.end() ? std::nullopt : std::optional((found - ends.begin()) / 2);
}

}  // namespace

std::vector<at::Tensor> Observation::Summarize(const at::Tensor& values, const Observer& kind,
                                               size_t observers) {
  const at::Tensor rows = values.detach().contiguous().view({values.size(0), -1});
  if (rows.is_cpu()) return {ExtremesOfRows(observers == 1 ? rows.view({1, -1}) : rows), rows};

  const at::Tensor extremes = ExtremesOfRows(rows);
  if (dynamic_cast<const RangeObserver*>(&kind) != nullptr) return {extremes};
  // Fewer values than bins are kept as they are.
  const bool binned = dynamic_cast<const MergeableObserver*>(&kind) != nullptr && observers == 1 &&
                      rows.numel() > kHistogramBins;
  // A copy, since an optimizer may move weights before they are fetched.
  return {extremes, binned ? CountsOnGpu(rows, extremes) : rows.clone()};
}

Observation::Observation(std::span<const at::Tensor> summary, size_t observers)
    : extremes_(summary[0]),
      detail_(summary.size() > 1 ? summary[1] : at::Tensor()),
      observers_(observers) {}

std::optional<int64_t> Observation::FirstNotFinite() const {
  const std::optional<int64_t> row = FirstRowNotFinite(extremes_);
  if (!row || !detail_.defined() || !detail_.is_floating_point()) return row;
  return FirstRowNotFinite(ExtremesOfRows(detail_));
}

Range Observation::Extremes(size_t index) const {
  const auto ends = sim::SpanOf<float>(extremes_);
  Range range;
  for (const float end : observers_ == 1 ? ends : ends.subspan(2 * index, 2)) range.Include(end);
  return range;
}

void Observation::ShowTo(Observer& observer, size_t index) const {
  if (!detail_.defined()) return observer.Observe({}, Extremes(index));
  auto* mergeable = dynamic_cast<MergeableObserver*>(&observer);
  if (!detail_.is_floating_point()) {
    const auto* counts = static_cast<const uint64_t*>(detail_.const_data_ptr());
    return mergeable->Add({Extremes(index), {counts, kHistogramBins}, counts[kHistogramBins]});
  }
  const size_t length = detail_.numel() / observers_;
  const auto values = sim::SpanOf<float>(detail_).subspan(index * length, length);
  if (mergeable == nullptr || length < 2 * kValuesPerThread)
    return observer.Observe(values, Extremes(index));
  CountOnThreads(values, Extremes(index), *mergeable);
}

}  // namespace tare
