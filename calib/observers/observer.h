#ifndef TARE_CALIB_OBSERVERS_OBSERVER_H_
#define TARE_CALIB_OBSERVERS_OBSERVER_H_

#include <cstdint>
#include <memory>
#include <span>

#include "models/quant/range.h"

namespace tare {

// Watches a tensor's values go by, in memory of fixed size, and chooses the
// range that its grid should cover.
class Observer {
 public:
  virtual ~Observer() = default;

  // `extremes` are those of `values`, and finite.
  virtual void Observe(std::span<const float> values, const Range& extremes) = 0;
  virtual Range Choose() const = 0;
};

struct ObserverOptions {
  enum class Method : uint8_t { kMinMax, kPercentile, kMse };
  Method method = Method::kMse;
  double percentile = 99.999;
};

std::unique_ptr<Observer> MakeObserver(const ObserverOptions& options);

}  // namespace tare

#endif  // TARE_CALIB_OBSERVERS_OBSERVER_H_
