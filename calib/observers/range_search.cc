#include "calib/observers/range_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace tare {
namespace {

// The value that has `count` values below it, zeros included.
double Quantile(const Histogram& histogram, double count) {
  for (int32_t bin = 0; bin < Histogram::kBins; ++bin) {
    const double edge = histogram.LowerEdge(bin);
    if (edge == 0) {
      count -= static_cast<double>(histogram.zeros());
      if (count <= 0) return 0;
    }
    const auto inside = static_cast<double>(histogram.counts()[bin]);
    if (inside > 0 && count <= inside) return edge + count / inside * histogram.bin_width();
    count -= inside;
  }
  return histogram.extremes().max;
}

// The sums of 1, x and x^2 over some values.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  // With values of the given density added over [from, to].
  Moments Plus(double density, double from, double to) const {
    const double added = density * (to - from);
    return {count + added, sum + added * (from + to) / 2,
            squares + added * (from * from + from * to + to * to) / 3};
  }
};

// Gives a grid's squared error in time that does not depend on the bins.
class ErrorModel {
 public:
  explicit ErrorModel(const Histogram& histogram) : histogram_(histogram), below_(1) {
    for (int32_t bin = 0; bin < Histogram::kBins; ++bin) {
      below_.push_back(Through(bin, histogram.LowerEdge(bin + 1)));
    }
  }

  double Error(const AffineParams& grid) const {
    double error = 0;
    Moments start;
    for (int32_t code = grid.min; code <= grid.max; ++code) {
      const double level = Dequantize(code, grid);
      const Moments end = code == grid.max ? below_.back() : Below(level + grid.scale / 2);
      error += (end.squares - start.squares) - 2 * level * (end.sum - start.sum) +
               level * level * (end.count - start.count);
      start = end;
    }
    return error;
  }

 private:
  // Of the values below x, which lies in `bin`.
  Moments Through(int32_t bin, double x) const {
    const double density = static_cast<double>(histogram_.counts()[bin]) / histogram_.bin_width();
    return below_[bin].Plus(density, histogram_.LowerEdge(bin), x);
  }

  Moments Below(double x) const {
    const double bin = std::floor((x - histogram_.LowerEdge(0)) / histogram_.bin_width());
    if (bin < 0) return {};
    return bin >= Histogram::kBins ? below_.back() : Through(static_cast<int32_t>(bin), x);
  }

  const Histogram& histogram_;
  // For each bin, of all bins before it.
  std::vector<Moments> below_;
};

}  // namespace

Range PercentileRange(const Histogram& histogram, double percentile) {
  const auto counts = histogram.counts();
  const auto total =
      static_cast<double>(std::accumulate(counts.begin(), counts.end(), histogram.zeros()));
  const auto at = [&](double share) {
    return static_cast<float>(Quantile(histogram, share * total));
  };
  return {std::clamp(at(1 - percentile / 100), histogram.extremes().min, 0.0f),
          std::clamp(at(percentile / 100), 0.0f, histogram.extremes().max)};
}

Range LeastErrorRange(const Histogram& histogram) {
  // Each end in turn tries shares of its extreme, 2% apart and down to 1/60.
  constexpr int kRounds = 2;
  constexpr int kShares = 200;
  constexpr float kShrink = 0.98f;

  const ErrorModel model(histogram);
  Range best = histogram.extremes();
  double least = model.Error(GridFor(best));
  for (int round = 0; round < kRounds; ++round) {
    for (float Range::* end : {&Range::max, &Range::min}) {
      Range candidate = best;
      candidate.*end = histogram.extremes().*end;
      for (int share = 0; share < kShares && candidate.*end != 0; ++share) {
        const double error = model.Error(GridFor(candidate));
        if (error < least) {
          least = error;
          best = candidate;
        }
        candidate.*end *= kShrink;
      }
    }
  }
  return best;
}

}  // namespace tare
