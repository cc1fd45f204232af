#ifndef TARE_CALIB_SCHEME_OBSERVERS_HISTOGRAM_H_
#define TARE_CALIB_SCHEME_OBSERVERS_HISTOGRAM_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/bins.h"

namespace tare {

// Counts values in a fixed number of equal bins around 0. Their width is a power
// of two and doubles as the values spread, so merging neighbours loses nothing:
// the counts do not depend on the order or the batching of the values.
class Histogram {
 public:
  static constexpr int32_t kBins = kHistogramBins;

  Histogram() = default;
  // From values that were counted elsewhere, in bins of BinWidthFor(extremes).
  Histogram(const Range& extremes, std::span<const uint64_t> counts, uint64_t zeros);

  // `extremes` must be those of `values`, and finite.
  void Add(std::span<const float> values, const Range& extremes);
  void Add(Histogram other);

  const Range& extremes() const { return extremes_; }
  // Without the exact zeros, which every grid holds and a ReLU makes many of.
  std::span<const uint64_t> counts() const { return counts_; }
  uint64_t zeros() const { return zeros_; }
  double bin_width() const { return bin_width_; }
  double LowerEdge(int32_t bin) const { return (bin - kZeroBin) * bin_width(); }

  // The two extremes, the zeros, then the counts.
  std::vector<double> Save() const;
  static std::optional<Histogram> Restore(std::span<const double> state);

 private:
  void Cover(const Range& extremes);

  std::vector<uint64_t> counts_ = std::vector<uint64_t>(kBins);
  uint64_t zeros_ = 0;
  float bin_width_ = BinWidthFor(0, 0);
  Range extremes_;
};

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_HISTOGRAM_H_
