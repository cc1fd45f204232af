#include "calib/scheme/observers/grid_search.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tare {
namespace {

Range FiniteRange(double min, double max) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return {static_cast<float>(std::max(min, -kLargest)),
          static_cast<float>(std::min(max, kLargest))};
}

// Tries ranges by their width, as a share of that of the extremes, and keeps the best.
class Search {
 public:
  Search(const Range& extremes, const GridFormat& format, const GridCost& cost)
      : extremes_(extremes),
        format_(format),
        cost_(cost),
        steps_(format.max - format.min),
        steps_below_zero_(GridFor(extremes, format).zero_point - format.min),
        best_(extremes),
        least_(CostOf(extremes)) {}

  const Range& best() const { return best_; }
  double best_share() const { return best_share_; }

  // Tries `widest`, then shares smaller by `ratio` each, down to `narrowest`.
  void Scan(double widest, double narrowest, double ratio) {
    // Clipping only grows as the range narrows, so nothing good lies past a cost this far up.
    constexpr double kHopeless = 10;
    double share = widest;
    while (share >= narrowest) {
      const double cost =
          format_.kind == GridKind::kUniform
              ? TryZeroPoints(share)
              : Try(FiniteRange(extremes_.min * share, extremes_.max * share), share);
      if (share < best_share_ && cost > kHopeless * least_) return;
      share /= ratio;
    }
  }

 private:
  double CostOf(const Range& range) const { return cost_(LevelsOf(GridFor(range, format_))); }

  double Try(const Range& range, double share) {
    const double cost = CostOf(range);
    if (cost < least_) {
      least_ = cost;
      best_ = range;
      best_share_ = share;
    }
    return cost;
  }

  // At one scale, squared error is convex in the zero point, so walking downhill from the
  // previous scale's finds the best.
  double TryZeroPoints(double share) {
    const double scale = share * (double{extremes_.max} - extremes_.min) / steps_;
    const auto steps_to = [&](double x) {
      return static_cast<int32_t>(std::min<double>(std::ceil(x / scale), steps_));
    };
    const auto cost_at = [&](int32_t below) {
      return Try(FiniteRange(-below * scale, (steps_ - below) * scale), share);
    };
    // Beyond these, codes at one end would be unused while values are cut off at the other.
    const int32_t most = steps_to(-extremes_.min);
    const int32_t fewest = std::min(steps_ - steps_to(extremes_.max), most);

    int32_t& at = steps_below_zero_;
    at = std::clamp(at, fewest, most);
    double least = cost_at(at);
    const auto move_by = [&](int32_t stride) {
      const int32_t next = std::clamp(at + stride, fewest, most);
      const double cost = next == at ? least : cost_at(next);
      if (cost >= least) return false;
      least = cost;
      at = next;
      return true;
    };
    for (int32_t stride = 1; stride > 0;) {
      stride = move_by(stride) || move_by(-stride) ? stride * 2 : stride / 2;
    }
    return least;
  }

  const Range extremes_;
  const GridFormat format_;
  const GridCost& cost_;
  const int32_t steps_;
  int32_t steps_below_zero_;
  Range best_;
  double best_share_ = 1;
  double least_;
};

}  // namespace

Range CheapestRange(const Range& extremes, const GridFormat& format, const GridCost& cost) {
  if (extremes.min == extremes.max) return extremes;
  constexpr double kNarrowest = 1.0 / 256;
  Search search(extremes, format, cost);
  if (format.kind == GridKind::kPowerOfTwo) {
    search.Scan(2, kNarrowest, 2);
    return search.best();
  }
  const double widest = 1 + 4.0 / (format.max - format.min);
  search.Scan(widest, kNarrowest, 1.12);
  // With few values the cost has many dips, so the second scan reaches far.
  const struct {
    double reach;
    double ratio;
  } refinements[] = {{1.4, 1.015}, {1.015, 1.002}};
  for (const auto& [reach, ratio] : refinements) {
    const double centre = search.best_share();
    search.Scan(std::min(centre * reach, widest), centre / reach, ratio);
  }
  return search.best();
}

}  // namespace tare
