#include "calib/observers/histogram.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tare {

void Histogram::DoubleBinWidth() {
  std::vector<uint64_t> merged(kBins);
  for (int32_t bin = 0; bin < kBins; ++bin) merged[(bin + kZeroBin) / 2] += counts_[bin];
  counts_ = std::move(merged);
  bin_width_ *= 2;
}

void Histogram::Add(std::span<const float> values, const Range& extremes) {
  extremes_.Include(extremes);
  while (std::max(-extremes_.min, extremes_.max) >= LowerEdge(kBins)) DoubleBinWidth();

  // Finding the bins vectorizes; counting cannot.
  const float bins_per_unit = 1 / bin_width_;
  std::array<int32_t, 1024> bins{};
  while (!values.empty()) {
    const size_t count = std::min(bins.size(), values.size());
    uint32_t zeros = 0;
    for (size_t i = 0; i < count; ++i) {
      const float position = values[i] * bins_per_unit;
      const auto truncated = static_cast<int32_t>(position);
      bins[i] =
          kZeroBin + truncated - static_cast<int32_t>(position < static_cast<float>(truncated));
      zeros += static_cast<uint32_t>(values[i] == 0);
    }
    for (size_t i = 0; i < count; ++i) ++counts_[bins[i]];
    counts_[kZeroBin] -= zeros;
    zeros_ += zeros;
    values = values.subspan(count);
  }
}

}  // namespace tare
