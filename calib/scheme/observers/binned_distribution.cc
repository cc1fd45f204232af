#include <algorithm>
#include <cmath>
#include <vector>

#include "calib/scheme/observers/distribution.h"

namespace tare {
namespace {

// The sums of 1, x and x^2 over some values.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  // With `added` more values, spread evenly over [from, to].
  Moments Plus(double added, double from, double to) const {
    return {count + added, sum + added * (from + to) / 2,
            squares + added * (from * from + from * to + to * to) * (1.0 / 3)};
  }
};

// The squared distance to `level` of the values that `end` has and `start` lacks.
double ErrorBetween(const Moments& start, const Moments& end, double level) {
  return (end.squares - start.squares) - 2 * level * (end.sum - start.sum) +
         level * level * (end.count - start.count);
}

// The integral of the distance to the nearest level, to that power, from the first level to x.
double ErrorUpTo(double x, const Levels& levels, double power, double unit) {
  const auto from_level = [&](double offset) {
    return std::copysign(std::pow(std::abs(offset) / unit, power + 1), offset) / (power + 1);
  };
  const double nearest = levels.Nearest(x);
  return nearest * 2 * from_level(levels.step / 2) + from_level(x - levels.At(nearest));
}

// Running sums make a query's time independent of the number of bins.
class Binned : public Distribution {
 public:
  explicit Binned(const Histogram& histogram)
      : histogram_(histogram), below_(Histogram::kBins + 1) {
    for (int32_t bin = 0; bin < Histogram::kBins; ++bin) {
      below_[bin + 1] = below_[bin].Plus(CountIn(bin), Edge(bin), Edge(bin + 1));
    }
  }

  Range extremes() const override { return histogram_.extremes(); }
  double count() const override { return below_.back().count; }
  double zeros() const override { return static_cast<double>(histogram_.zeros()); }

  double CountBelow(double x) const override { return Below(x).count; }

  Range Without(double lowest, double highest) const override {
    Range range = extremes();
    if (lowest > 0) range.min = std::min(Quantile(lowest), 0.0f);
    if (highest > 0)
      range.max = highest < count() ? std::max(Quantile(count() - highest), 0.0f) : 0;
    return range;
  }

  double SquaredError(const Levels& levels) const override {
    // Steps this fine are about as narrow as the bins, so rounding errors are even.
    constexpr int32_t kMostResolvedLevels = 1024;
    const double last = levels.At(levels.count - 1);
    if (levels.count > kMostResolvedLevels) {
      const Moments start = Below(levels.first);
      const Moments end = Below(last);
      return ErrorBetween({}, start, levels.first) + ErrorBetween(end, below_.back(), last) +
             (end.count - start.count) * levels.step * levels.step / 12;
    }
    double error = 0;
    Moments start;
    for (int32_t i = 0; i < levels.count - 1; ++i) {
      const Moments end = Below(levels.At(i + 0.5));
      error += ErrorBetween(start, end, levels.At(i));
      start = end;
    }
    return error + ErrorBetween(start, below_.back(), last);
  }

  double PowerError(const Levels& levels, double power, double unit) const override {
    double error = 0;
    double before = ErrorUpTo(Edge(0), levels, power, unit);
    for (int32_t bin = 0; bin < Histogram::kBins; ++bin) {
      const double width = Edge(bin + 1) - Edge(bin);
      if (width == 0) {
        error += CountIn(bin) * std::pow(levels.DistanceTo(Edge(bin)) / unit, power);
        continue;
      }
      const double after = ErrorUpTo(Edge(bin + 1), levels, power, unit);
      error += CountIn(bin) * (after - before) * unit / width;
      before = after;
    }
    return error;
  }

 private:
  double CountIn(int32_t bin) const { return static_cast<double>(histogram_.counts()[bin]); }
  double Edge(int32_t bin) const {
    return std::clamp<double>(histogram_.LowerEdge(bin), histogram_.extremes().min,
                              histogram_.extremes().max);
  }

  Moments Below(double x) const {
    if (x <= histogram_.extremes().min) return {};
    if (x >= histogram_.extremes().max) return below_.back();
    const auto bin = static_cast<int32_t>((x - histogram_.LowerEdge(0)) / histogram_.bin_width());
    const double from = Edge(bin);
    if (x <= from) return below_[bin];
    return below_[bin].Plus(CountIn(bin) * (x - from) / (Edge(bin + 1) - from), from, x);
  }

  // The number that has `rank` values below it, for a positive rank.
  float Quantile(double rank) const {
    if (rank >= count()) return histogram_.extremes().max;
    const auto above = std::ranges::lower_bound(below_, rank, {}, &Moments::count);
    const auto bin = static_cast<int32_t>(above - below_.begin()) - 1;
    const double share = (rank - below_[bin].count) / CountIn(bin);
    return static_cast<float>(Edge(bin) + share * (Edge(bin + 1) - Edge(bin)));
  }

  const Histogram& histogram_;
  // For each bin, of all bins before it.
  std::vector<Moments> below_;
};

}  // namespace

std::unique_ptr<Distribution> BinnedDistribution(const Histogram& histogram) {
  return std::make_unique<Binned>(histogram);
}

}  // namespace tare
