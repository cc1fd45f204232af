#include "calib/observers/observer.h"

#include "calib/observers/histogram.h"
#include "calib/observers/range_search.h"

namespace tare {
namespace {

class MinMaxObserver : public Observer {
 public:
  void Observe(std::span<const float> /*values*/, const Range& extremes) override {
    range_.Include(extremes);
  }
  Range Choose() const override { return range_; }

 private:
  Range range_;
};

class HistogramObserver : public Observer {
 public:
  explicit HistogramObserver(const ObserverOptions& options) : options_(options) {}

  void Observe(std::span<const float> values, const Range& extremes) override {
    histogram_.Add(values, extremes);
  }
  Range Choose() const override {
    return options_.method == ObserverOptions::Method::kMse
               ? LeastErrorRange(histogram_)
               : PercentileRange(histogram_, options_.percentile);
  }

 private:
  ObserverOptions options_;
  Histogram histogram_;
};

}  // namespace

std::unique_ptr<Observer> MakeObserver(const ObserverOptions& options) {
  if (options.method == ObserverOptions::Method::kMinMax) return std::make_unique<MinMaxObserver>();
  return std::make_unique<HistogramObserver>(options);
}

}  // namespace tare
