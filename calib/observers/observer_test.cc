#include "calib/observers/observer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace tare {
namespace {

using Method = ObserverOptions::Method;

Range Choose(const ObserverOptions& options, std::span<const float> values, size_t batch = 1000) {
  const std::unique_ptr<Observer> observer = MakeObserver(options);
  for (size_t first = 0; first < values.size(); first += batch) {
    const auto part = values.subspan(first, std::min(batch, values.size() - first));
    observer->Observe(part, {std::ranges::min(part), std::ranges::max(part)});
  }
  return observer->Choose();
}

// Heavy tails, the positive one longer, and many exact zeros.
std::vector<float> DrawActivations() {
  std::mt19937 random(1);
  std::lognormal_distribution<float> magnitude(0, 0.6f);
  std::vector<float> values(300'000);
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % 3 != 0) values[i] = magnitude(random) * (i % 3 == 1 ? 1.0f : -0.3f);
  }
  return values;
}

double SquaredError(std::span<const float> values, const Range& range) {
  const AffineParams grid = GridFor(range);
  double error = 0;
  for (const float x : values) error += std::pow(x - Dequantize(Quantize(x, grid), grid), 2);
  return error;
}

TEST(ObserverTest, MinMaxKeepsTheExtremesAndZero) {
  const Range range = Choose({Method::kMinMax}, std::vector<float>{2, 7, 3}, 1);
  EXPECT_EQ(range.min, 0);
  EXPECT_EQ(range.max, 7);
}

TEST(ObserverTest, PercentileMatchesSortingToABin) {
  std::vector<float> values = DrawActivations();
  const Range range = Choose({Method::kPercentile, 99}, values);
  std::ranges::sort(values);
  const float widest_bin = values.back() / 2048;
  EXPECT_NEAR(range.min, values[values.size() / 100], widest_bin);
  EXPECT_NEAR(range.max, values[values.size() / 100 * 99], widest_bin);
}

TEST(ObserverTest, MseIsAsGoodAsASearchOnTheValuesThemselves) {
  const std::vector<float> values = DrawActivations();
  const Range full = Choose({Method::kMinMax}, values);
  double least = INFINITY;
  for (int low = 12; low <= 20; ++low) {
    for (int high = 12; high <= 20; ++high) {
      const Range range{full.min * static_cast<float>(low) / 20,
                        full.max * static_cast<float>(high) / 20};
      least = std::min(least, SquaredError(values, range));
    }
  }
  ASSERT_LT(least, 0.97 * SquaredError(values, full)) << "this data must reward clipping";
  EXPECT_LT(SquaredError(values, Choose({Method::kMse}, values)), 1.01 * least);
}

TEST(ObserverTest, NeitherOrderNorBatchingMatters) {
  std::vector<float> values = DrawActivations();
  const Range at_once = Choose({Method::kMse}, values, values.size());
  // Smallest first, so that the histogram has to grow many times.
  std::ranges::sort(values, {}, [](float x) { return std::abs(x); });
  const Range growing = Choose({Method::kMse}, values, 77);
  EXPECT_EQ(growing.min, at_once.min);
  EXPECT_EQ(growing.max, at_once.max);
}

TEST(ObserverTest, OneRepeatedValueOfAnySizeIsKept) {
  for (const Method method : {Method::kPercentile, Method::kMse}) {
    for (const float x : {0.0f, -1e-9f, 3.0f, 3e38f}) {
      const Range range = Choose({method}, std::vector<float>(10, x));
      EXPECT_NEAR(range.min + range.max, x, 1e-3 * std::abs(x));
    }
  }
}

}  // namespace
}  // namespace tare
