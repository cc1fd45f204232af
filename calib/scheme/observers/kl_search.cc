#include "calib/scheme/observers/kl_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "calib/scheme/observers/grid_search.h"

namespace tare {
namespace {

// Over some bins: their values, how many have any, and the sum of count * log(count).
struct Sums {
  double count = 0;
  double occupied = 0;
  double count_logs = 0;

  static Sums OfBin(double count) {
    return count > 0 ? Sums{count, 1, count * std::log(count)} : Sums{};
  }
  Sums operator+(const Sums& other) const {
    return {count + other.count, occupied + other.occupied, count_logs + other.count_logs};
  }
  Sums operator-(const Sums& other) const {
    return {count - other.count, occupied - other.occupied, count_logs - other.count_logs};
  }
};

class Divergence {
 public:
  Divergence(const Distribution& values, int32_t bins)
      : bins_(bins),
        start_(values.extremes().min),
        width_((values.extremes().max - start_) / bins),
        below_(bins + 1) {
    for (int32_t edge = 1; edge <= bins; ++edge) {
      const double count =
          edge == bins ? values.count() : values.CountBelow(start_ + edge * width_);
      below_[edge] = below_[edge - 1] + Sums::OfBin(count - below_[edge - 1].count);
    }
  }

  // Times the number of values. Q is not scaled up to make good what was clipped, or a
  // window of one bin would be perfect.
  double Of(const Levels& levels) const {
    const int32_t first = NearestEdge(levels.At(-0.5));
    const int32_t end = NearestEdge(levels.At(levels.count - 0.5));
    if (levels.step < width_ || first == end) return std::numeric_limits<double>::infinity();

    double divergence = 0;
    int32_t from = first;
    for (int32_t i = 0; i < levels.count; ++i) {
      const int32_t to = NearestEdge(levels.At(i + 0.5));
      if (from == to) continue;
      const Sums own = below_[to] - below_[from];
      Sums with_tails = own;
      if (from == first) with_tails = with_tails + Added(first, below_[first].count);
      if (to == end) with_tails = with_tails + Added(end - 1, (below_[bins_] - below_[end]).count);
      if (with_tails.occupied > 0) {
        // A level that only tails reach costs much, but less than keeping a far outlier.
        constexpr double kLeastCount = 1e-4;
        const double spread = std::max(own.count, kLeastCount) / with_tails.occupied;
        divergence += with_tails.count_logs - with_tails.count * std::log(spread);
      }
      from = to;
    }
    return divergence;
  }

 private:
  int32_t NearestEdge(double x) const {
    return static_cast<int32_t>(std::clamp<double>((x - start_) / width_ + 0.5, 0, bins_));
  }

  // What the sums gain when a bin takes in a tail.
  Sums Added(int32_t bin, double tail) const {
    const double count = (below_[bin + 1] - below_[bin]).count;
    return Sums::OfBin(count + tail) - Sums::OfBin(count);
  }

  int32_t bins_;
  double start_;
  double width_;
  // For each edge, of all bins before it.
  std::vector<Sums> below_;
};

}  // namespace

Range KlRange(const Distribution& values, const GridFormat& format) {
  // Sparser bins would show only chance.
  constexpr double kValuesPerBin = 16;
  constexpr double kMostBins = 2048;
  constexpr int32_t kFewestBinsPerLevel = 4;
  const auto bins = static_cast<int32_t>(std::min(values.count() / kValuesPerBin, kMostBins));
  if (bins < kFewestBinsPerLevel * (format.max - format.min + 1)) return values.extremes();
  const Divergence divergence(values, bins);
  return CheapestRange(values.extremes(), format,
                       [&](const Levels& levels) { return divergence.Of(levels); });
}

}  // namespace tare
