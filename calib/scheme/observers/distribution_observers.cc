// The observers that choose a range from the distribution of the values.
#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "calib/scheme/observers/distribution.h"
#include "calib/scheme/observers/grid_search.h"
#include "calib/scheme/observers/histogram.h"
#include "calib/scheme/observers/kinds.h"
#include "calib/scheme/observers/kl_search.h"
#include "calib/scheme/observers/l2_search.h"
#include "calib/scheme/observers/observers.h"
#include "calib/scheme/observers/saved_state.h"

namespace tare {
namespace {

// Keeps the values themselves while they are few, as in a channel of weights. That is
// exact, and both smaller and faster than a histogram.
class DistributionObserver : public MergeableObserver {
 public:
  using Rule = std::function<Range(const Distribution&, const GridFormat&)>;

  explicit DistributionObserver(Rule rule) : rule_(std::move(rule)) {}

  void Observe(std::span<const float> values, const Range& extremes) override {
    if (!histogram_ && kept_.size() + values.size() <= kMostKept) {
      kept_.insert(kept_.end(), values.begin(), values.end());
      return;
    }
    Binned().Add(values, extremes);
  }

  void Add(Histogram counted) override { Binned().Add(std::move(counted)); }

  bool Merge(std::span<const double> state) override {
    // On the stack, GCC 12 takes its empty histogram for uninitialized.
    const auto other = std::make_unique<DistributionObserver>(rule_);
    if (!other->Restore(state)) return false;
    if (other->histogram_) {
      Binned().Add(*other->histogram_);
    } else {
      Observe(other->kept_, ExtremesOf(other->kept_));
    }
    return true;
  }

  Range Choose(const GridFormat& format) const override {
    return rule_(*(histogram_ ? BinnedDistribution(*histogram_) : ExactDistribution(kept_)),
                 format);
  }

  // The histogram, which is longer, or the number of values and then the values.
  std::vector<double> Save() const override {
    if (histogram_) return histogram_->Save();
    std::vector<double> state(1 + kept_.size(), static_cast<double>(kept_.size()));
    std::ranges::copy(kept_, state.begin() + 1);
    return state;
  }

  bool Restore(std::span<const double> state) override {
    if (state.size() > 1 + kMostKept) {
      std::optional<Histogram> histogram = Histogram::Restore(state);
      if (!histogram) return false;
      histogram_ = std::move(histogram);
      kept_.clear();
      return true;
    }
    if (state.empty() || state[0] != static_cast<double>(state.size() - 1) ||
        !std::ranges::all_of(state, IsFiniteFloat)) {
      return false;
    }
    histogram_.reset();
    kept_.assign(state.begin() + 1, state.end());
    return true;
  }

 private:
  static constexpr size_t kMostKept = Histogram::kBins;

  static Range ExtremesOf(std::span<const float> values) {
    Range extremes;
    for (const float x : values) extremes.Include(x);
    return extremes;
  }

  Histogram& Binned() {
    if (histogram_) return *histogram_;
    const std::vector<float> kept = std::exchange(kept_, {});
    Histogram& histogram = histogram_.emplace();
    histogram.Add(kept, ExtremesOf(kept));
    return histogram;
  }

  Rule rule_;
  std::vector<float> kept_;
  std::optional<Histogram> histogram_;
};

}  // namespace

std::unique_ptr<Observer> PercentileObserver(double percentile) {
  return std::make_unique<DistributionObserver>(
      [percentile](const Distribution& values, const GridFormat& /*format*/) {
        const double outside = (values.count() + values.zeros()) * (100 - percentile) / 100;
        return values.Without(outside, outside);
      });
}

std::unique_ptr<Observer> MseObserver() {
  return std::make_unique<DistributionObserver>(
      [](const Distribution& values, const GridFormat& format) {
        return CheapestRange(values.extremes(), format,
                             [&](const Levels& levels) { return values.SquaredError(levels); });
      });
}

std::unique_ptr<Observer> LpObserver(double power) {
  return std::make_unique<DistributionObserver>(
      [power](const Distribution& values, const GridFormat& format) {
        const Range extremes = values.extremes();
        return CheapestRange(extremes, format, [&](const Levels& levels) {
          return values.PowerError(levels, power, double{extremes.max} - extremes.min);
        });
      });
}

std::unique_ptr<Observer> L2Observer() { return std::make_unique<DistributionObserver>(L2Range); }

std::unique_ptr<Observer> KlObserver() { return std::make_unique<DistributionObserver>(KlRange); }

}  // namespace tare
