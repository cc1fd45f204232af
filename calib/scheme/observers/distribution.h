#ifndef TARE_CALIB_SCHEME_OBSERVERS_DISTRIBUTION_H_
#define TARE_CALIB_SCHEME_OBSERVERS_DISTRIBUTION_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/histogram.h"

namespace tare {

// Equally spaced numbers that values round to.
struct Levels {
  double first = 0;
  double step = 1;
  int32_t count = 1;

  double At(double index) const { return first + index * step; }
  // The index of the level that x rounds to.
  double Nearest(double x) const {
    return std::clamp(std::nearbyint((x - first) / step), 0.0, count - 1.0);
  }
  double DistanceTo(double x) const { return std::abs(x - At(Nearest(x))); }
};

inline Levels LevelsOf(const AffineParams& grid) {
  return {double{grid.scale} * (grid.min - grid.zero_point), grid.scale, grid.max - grid.min + 1};
}

// What a search for a range may ask about the observed values. Exact zeros are on
// every grid, so only zeros() counts them.
class Distribution {
 public:
  virtual ~Distribution() = default;

  virtual Range extremes() const = 0;
  virtual double count() const = 0;
  virtual double zeros() const = 0;

  virtual double CountBelow(double x) const = 0;
  // The extremes without that many of the lowest values, and of the highest.
  virtual Range Without(double lowest, double highest) const = 0;
  // The sum of the squared distances to the nearest level.
  virtual double SquaredError(const Levels& levels) const = 0;
  // The same for any power of the distances, which is slower. It is in steps of `unit`, so that it
  // stays finite.
  virtual double PowerError(const Levels& levels, double power, double unit) const = 0;
};

// Answers from the values themselves.
std::unique_ptr<Distribution> ExactDistribution(std::span<const float> values);

// Takes values to be spread evenly over the part of their bin that is within the
// extremes. The histogram must outlive it.
std::unique_ptr<Distribution> BinnedDistribution(const Histogram& histogram);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_OBSERVERS_DISTRIBUTION_H_
