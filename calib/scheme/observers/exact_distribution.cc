#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "calib/scheme/observers/distribution.h"
#include "sdk/arith/wide_vectors.h"

namespace tare {
namespace {

double ErrorOf(std::span<const float> values, const Levels& levels) {
  // In steps, so that no square overflows.
  const auto per_unit = static_cast<float>(1 / levels.step);
  const auto offset = static_cast<float>(levels.first / levels.step);
  const AffineParams indices{.min = 0, .max = levels.count - 1};
  // Separate sums let the loop vectorize, with one result for any width.
  std::array<float, 32> sums{};
  for (size_t start = 0; start < values.size(); start += sums.size()) {
    const size_t length = std::min(sums.size(), values.size() - start);
    for (size_t i = 0; i < length; ++i) {
      const float steps = values[start + i] * per_unit - offset;
      const float error = steps - static_cast<float>(RoundToGrid(steps, indices));
      sums[i] += error * error;
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0) * levels.step * levels.step;
}

class Exact : public Distribution {
 public:
  explicit Exact(std::span<const float> values) : values_(values.begin(), values.end()) {
    zeros_ = std::erase(values_, 0.0f);
    for (const float x : values_) extremes_.Include(x);
  }

  Range extremes() const override { return extremes_; }
  double count() const override { return static_cast<double>(values_.size()); }
  double zeros() const override { return static_cast<double>(zeros_); }

  double CountBelow(double x) const override {
    return static_cast<double>(std::ranges::lower_bound(Sorted(), x) - Sorted().begin());
  }

  Range Without(double lowest, double highest) const override {
    Range range;
    if (lowest < count()) range.min = std::min(Sorted()[static_cast<size_t>(lowest)], 0.0f);
    if (highest < count()) {
      range.max = std::max(Sorted()[values_.size() - 1 - static_cast<size_t>(highest)], 0.0f);
    }
    return range;
  }

  double SquaredError(const Levels& levels) const override {
    return WithWideVectors([&] { return ErrorOf(values_, levels); });
  }

  double PowerError(const Levels& levels, double power, double unit) const override {
    double error = 0;
    for (const float x : values_) {
      const double distance = levels.DistanceTo(x) / unit;
      error += power == 1 ? distance : std::pow(distance, power);
    }
    return error;
  }

 private:
  // Sorting takes longer than a whole search for the least error, which needs none.
  const std::vector<float>& Sorted() const {
    if (sorted_.empty()) {
      sorted_ = values_;
      std::ranges::sort(sorted_);
    }
    return sorted_;
  }

  std::vector<float> values_;
  mutable std::vector<float> sorted_;
  size_t zeros_ = 0;
  Range extremes_;
};

}  // namespace

std::unique_ptr<Distribution> ExactDistribution(std::span<const float> values) {
  return std::make_unique<Exact>(values);
}

}  // namespace tare
