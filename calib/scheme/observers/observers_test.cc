#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/observers/kinds.h"
#include "calib/scheme/quantizers/names.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using enum GridKind;
using Values = std::vector<float>;

// Observers keep fewer values than this, and count more in a histogram.
constexpr size_t kMany = 20'000;
constexpr const char* kSearching[] = {"percentile", "mse", "mae", "lp", "l2", "kl"};

GridFormat FormatOf(GridKind kind, int bits) {
  return {kind, -(1 << (bits - 1)), (1 << (bits - 1)) - 1, true};
}

Range ExtremesOf(std::span<const float> values) {
  Range extremes;
  for (const float x : values) extremes.Include(x);
  return extremes;
}

std::unique_ptr<Observer> After(const std::string& name, std::span<const float> values,
                                const Settings& settings = {}, size_t batch = 1000) {
  auto observer = Must(Registry().MakeObserver(name, settings));
  for (size_t first = 0; first < values.size(); first += batch) {
    const auto part = values.subspan(first, std::min(batch, values.size() - first));
    observer->Observe(part, ExtremesOf(part));
  }
  return observer;
}

std::pair<float, float> Ends(const Range& range) { return {range.min, range.max}; }

template <typename Law>
Values Draw(Law law, size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  Values values(count);
  for (float& x : values) x = law(random);
  return values;
}

Values Normal(size_t count) { return Draw(std::normal_distribution<float>(), count); }

// Heavy tails, the positive one longer, and many exact zeros.
Values Activations(size_t count, float negative = -0.3f) {
  Values values = Draw(std::lognormal_distribution<float>(0, 0.6f), count);
  for (size_t i = 0; i < count; ++i) values[i] *= i % 3 == 0 ? 0 : i % 3 == 1 ? 1 : negative;
  return values;
}

double ErrorOn(const Values& values, const AffineParams& grid, double power = 2) {
  double error = 0;
  for (const float x : values) {
    error += std::pow(std::abs(x - Dequantize(Quantize(x, grid), grid)), power);
  }
  return error;
}

double ErrorOfMse(const Values& values, const GridFormat& format) {
  return ErrorOn(values, GridFor(After("mse", values)->Choose(format), format));
}

// Over scales 2% apart, and every zero point that the format allows.
double LeastError(const Values& values, const GridFormat& format, double power = 2) {
  const AffineParams full = GridFor(ExtremesOf(values), format);
  const bool uniform = format.kind == kUniform;
  const float ratio = format.kind == kPowerOfTwo ? 2 : 1.02f;
  double least = INFINITY;
  for (AffineParams grid{2 * full.scale, 0, format.min, format.max}; grid.scale > full.scale / 16;
       grid.scale /= ratio) {
    for (grid.zero_point = uniform ? format.min : full.zero_point;
         grid.zero_point <= (uniform ? format.max : full.zero_point); ++grid.zero_point) {
      least = std::min(least, ErrorOn(values, grid, power));
    }
  }
  return least;
}

TEST(MinMaxTest, KeepsTheExtremesAndZero) {
  EXPECT_EQ(Ends(After("minmax", Values{2, 7, 3}, {}, 1)->Choose({})), Ends({0, 7}));
}

TEST(MovingAverageTest, StartsFromTheFirstBatchThenFollowsAtItsRate) {
  const Values batches{-4, 8, -8, 4, 1, 3};
  EXPECT_EQ(Ends(After("moving-average", batches, {{"rate", 0.25}}, 2)->Choose({})),
            Ends({-3.75f, 6}))
      << "[-4, 8], [-5, 7], and a last batch of [0, 3]";
  EXPECT_FLOAT_EQ(After("moving-average", Values{1, 101}, {}, 1)->Choose({}).max, 2);
}

TEST(PassiveTest, IgnoresTheValuesAndHoldsZero) {
  EXPECT_EQ(Ends(After("passive", Values{-9, 9}, {{"min", 2}, {"max", 6}})->Choose({})),
            Ends({0, 6}));
}

TEST(PercentileTest, MatchesSortingExactlyOrToABin) {
  for (const size_t count : {size_t{1000}, kMany}) {
    Values values = Activations(count);
    const Range range = After("percentile", values, {{"percentile", 99}})->Choose({});
    std::ranges::sort(values);
    const float slack = count < kMany ? 0 : values.back() / 1024;
    EXPECT_NEAR(range.min, values[count / 100], slack);
    EXPECT_NEAR(range.max, values[count - 1 - count / 100], slack);
    EXPECT_EQ(Ends(After("percentile", values, {{"percentile", 100}})->Choose({})),
              Ends(ExtremesOf(values)));
  }
}

TEST(MseTest, IsAsGoodAsAnExhaustiveSearchAtFewBits) {
  for (const Values& values : {Normal(144), Activations(1152), Activations(1152, 0),
                               Activations(kMany / 2), Activations(kMany / 2, 0)}) {
    for (const auto& [name, kind] : GridKindNames()) {
      for (const int bits : {2, 4}) {
        const GridFormat format = FormatOf(kind, bits);
        EXPECT_LT(ErrorOfMse(values, format), 1.01 * LeastError(values, format))
            << values.size() << " values, " << name << ", " << bits << " bits";
      }
    }
  }
}

TEST(MseTest, IsNearlyAsGoodOnNineValues) {
  for (const auto& [name, kind] : GridKindNames()) {
    for (const int bits : {2, 4}) {
      double error = 0;
      double least = 0;
      for (unsigned seed = 0; seed < 100; ++seed) {
        const Values values = Draw(std::normal_distribution<float>(), 9, seed);
        error += ErrorOfMse(values, FormatOf(kind, bits));
        least += LeastError(values, FormatOf(kind, bits));
      }
      EXPECT_LT(error, 1.05 * least) << name << ", " << bits << " bits";
    }
  }
}

TEST(MseTest, ClipsHeavyTailsAtEightBits) {
  const Values values = Activations(300'000);
  const Range full = ExtremesOf(values);
  double least = INFINITY;
  for (int low = 12; low <= 20; ++low) {
    for (int high = 12; high <= 20; ++high) {
      const Range range{full.min * static_cast<float>(low) / 20,
                        full.max * static_cast<float>(high) / 20};
      least = std::min(least, ErrorOn(values, GridFor(range, {})));
    }
  }
  ASSERT_LT(least, 0.97 * ErrorOn(values, GridFor(full, {}))) << "this data must reward clipping";
  EXPECT_LT(ErrorOfMse(values, {}), 1.01 * least);
}

TEST(MseTest, LosesNothingAtWidthsFinerThanItsHistogram) {
  const Values values = Activations(kMany);
  for (const int bits : {11, 16}) {
    const GridFormat format = FormatOf(kUniform, bits);
    EXPECT_LT(ErrorOfMse(values, format),
              1.03 * ErrorOn(values, GridFor(ExtremesOf(values), format)));
  }
}

TEST(MseTest, FindsAGridThatHoldsTheValuesThoughItIsWider) {
  const GridFormat format = FormatOf(kSymmetric, 2);
  EXPECT_NEAR(GridFor(After("mse", Values{-3, 0, 3})->Choose(format), format).scale, 3, 0.01);
}

TEST(LpTest, IsAsGoodAsAnExhaustiveSearchOfItsOwnError) {
  for (const Values& values : {Activations(576), Activations(kMany / 4)}) {
    for (const auto& [name, kind] : GridKindNames()) {
      const GridFormat format = FormatOf(kind, 3);
      const auto error = [&](const char* observer, const Settings& settings, double power) {
        const Range range = After(observer, values, settings)->Choose(format);
        return ErrorOn(values, GridFor(range, format), power) / LeastError(values, format, power);
      };
      SCOPED_TRACE(name);
      EXPECT_LT(error("mae", {}, 1), 1.01);
      EXPECT_LT(error("lp", {{"p", 4}}, 4), 1.02);
      if (kind == kPowerOfTwo) continue;
      EXPECT_GT(error("mae", {}, 4), 1.5) << "this data must tell the errors apart";
    }
  }
}

TEST(L2Test, FindsTheBestEqualCellsForANormalLaw) {
  // The steps of the best uniform quantizers (Max, "Quantizing for minimum distortion", 1960).
  for (const auto& [bits, step] : {std::pair{2, 0.9957}, {3, 0.5860}, {4, 0.3352}}) {
    for (const size_t count : {size_t{8000}, size_t{200'000}}) {
      const auto observer = After("l2", Normal(count));
      const double reach = step * (1 << (bits - 1));
      const Range window = observer->Choose(FormatOf(kUniform, bits));
      EXPECT_NEAR((window.max - window.min) / 2, reach, 0.05 * reach) << bits << ", " << count;
      const Range mirrored = observer->Choose(FormatOf(kSymmetric, bits));
      EXPECT_NEAR(std::max(-mirrored.min, mirrored.max), reach, 0.05 * reach);
    }
  }
}

TEST(L2Test, KeepsTheFullWindowIfItIsBest) {
  const Values values{-1, -0.5f, 0.1f, 0.7f, 2};
  EXPECT_EQ(Ends(After("l2", values)->Choose({})), Ends({-1, 2}));
}

// Of positive values on the grid from 0 to `top`, in 2048 bins up to the largest.
double Divergence(const Values& values, double top, int levels) {
  const double width = std::ranges::max(values) / 2048.0;
  const double step = top / (levels - 1);
  const int end = std::min(2048, static_cast<int>(std::lround((top + step / 2) / width)));
  const auto level_of = [&](int bin) { return std::lround((bin + 0.5) * width / step); };
  std::vector<double> p(end);
  std::vector<double> mass(levels);
  std::vector<double> occupied(levels);
  for (const float x : values) {
    const int bin = std::min(2047, static_cast<int>(x / width));
    ++p[std::min(bin, end - 1)];
    if (bin < end) ++mass[level_of(bin)];
  }
  for (int bin = 0; bin < end; ++bin) occupied[level_of(bin)] += p[bin] > 0 ? 1 : 0;
  double divergence = 0;
  for (int bin = 0; bin < end; ++bin) {
    const double q = mass[level_of(bin)] / occupied[level_of(bin)];
    if (p[bin] > 0) divergence += p[bin] * std::log(p[bin] / q);
  }
  return divergence;
}

TEST(KlTest, IsAsGoodAsASearchOnAPlainHistogram) {
  const Values values = Draw(std::exponential_distribution<float>(), 100'000);
  const double largest = std::ranges::max(values);
  double least = INFINITY;
  for (int share = 10; share <= 50; ++share) {
    least = std::min(least, Divergence(values, largest * share / 50, 16));
  }
  ASSERT_LT(least, 0.8 * Divergence(values, largest, 16)) << "this data must reward clipping";
  for (const GridKind kind : {kSymmetric, kUniform}) {
    const Range range = After("kl", values)->Choose(FormatOf(kind, 4));
    EXPECT_LT(Divergence(values, range.max, 16), 1.02 * least);
  }
}

TEST(KlTest, DropsAFarOutlierButNotAClusterFarFromZero) {
  Values values = Normal(100'000);
  values[0] = 40;
  EXPECT_LT(After("kl", values)->Choose(FormatOf(kSymmetric, 4)).max, 6);
  const Values cluster = Draw(std::uniform_real_distribution<float>(5, 6), 100'000);
  EXPECT_GT(After("kl", cluster)->Choose({}).max, 5.95);
}

TEST(ObserversTest, NeitherOrderNorBatchingMatters) {
  const Values values = Activations(5 * kMany);
  // Smallest first, so that the histogram has to grow many times.
  Values growing = values;
  std::ranges::sort(growing, {}, [](float x) { return std::abs(x); });
  for (const char* name : kSearching) {
    EXPECT_EQ(Ends(After(name, growing, {}, 77)->Choose({})),
              Ends(After(name, values, {}, values.size())->Choose({})))
        << name;
  }
}

TEST(ObserversTest, OneRepeatedValueOfAnySizeStaysOnTheGrid) {
  for (const char* name : kSearching) {
    for (const float x : {0.0f, -1e-44f, -1e-9f, 3.0f, 4.0f, 3e38f}) {
      for (const size_t count : {size_t{1}, kMany}) {
        const auto observer = After(name, Values(count, x));
        for (const int bits : {2, 8, 16}) {
          const GridFormat format = FormatOf(kUniform, bits);
          const AffineParams grid = GridFor(observer->Choose(format), format);
          EXPECT_NEAR(Dequantize(Quantize(x, grid), grid), x, 5e-3 * std::abs(x) + 1e-12)
              << name << ", " << count << " values, " << bits << " bits";
        }
      }
    }
  }
}

TEST(ObserversTest, TheLargestFloatsGiveAFiniteRange) {
  for (const char* name : kSearching) {
    for (const size_t count : {size_t{9}, kMany}) {
      Values values = Normal(count);
      values[0] = std::numeric_limits<float>::max();
      values[1] = -values[0];
      for (const auto& [unused, kind] : GridKindNames()) {
        const Range range = After(name, values)->Choose(FormatOf(kind, 2));
        EXPECT_TRUE(std::isfinite(range.min) && std::isfinite(range.max)) << name;
      }
    }
  }
}

TEST(ObserversTest, ARestoredObserverGoesOnAsIfNeverStopped) {
  const Values values = Activations(2 * kMany);
  for (const char* name :
       {"minmax", "moving-average", "passive", "percentile", "mse", "l2", "kl"}) {
    for (const size_t seen : {size_t{0}, size_t{100}, kMany}) {
      const auto original = After(name, std::span(values).first(seen));
      const auto restored = After(name, Values(kMany - seen, 99));
      ASSERT_TRUE(restored->Restore(original->Save())) << name;
      EXPECT_EQ(Ends(restored->Choose({})), Ends(original->Choose({}))) << name;
      const auto rest = std::span(values).subspan(seen);
      original->Observe(rest, ExtremesOf(rest));
      restored->Observe(rest, ExtremesOf(rest));
      EXPECT_EQ(Ends(restored->Choose({})), Ends(original->Choose({}))) << name;
      EXPECT_EQ(restored->Save(), original->Save()) << name;
    }
  }
}

TEST(ObserversTest, ADamagedStateIsRefusedAndChangesNothing) {
  for (const char* name : {"minmax", "moving-average", "mse"}) {
    for (const size_t count : {size_t{100}, kMany}) {
      const auto observer = After(name, Activations(count));
      const std::vector<double> saved = observer->Save();
      EXPECT_FALSE(observer->Restore({})) << name;
      EXPECT_FALSE(observer->Restore(std::span(saved).first(saved.size() - 1))) << name;
      for (const size_t at : {size_t{0}, size_t{1}, saved.size() - 1}) {
        for (const double wrong : {std::nan(""), 1e300, 0.1}) {
          std::vector<double> damaged = saved;
          damaged[at] = wrong;
          EXPECT_FALSE(observer->Restore(damaged)) << name << ": " << wrong << " at " << at;
        }
      }
      EXPECT_EQ(observer->Save(), saved) << name;
    }
  }
  std::vector<double> beyond_the_extremes = After("mse", Values(kMany, 1))->Save();
  beyond_the_extremes.back() = 1;
  EXPECT_FALSE(After("mse", {})->Restore(beyond_the_extremes));
}

TEST(MergeTest, PartsAddUpToTheWhole) {
  Values values = Activations(kMany);
  // So that the parts have bins of different widths.
  values.back() = 500;
  const auto whole = After("mse", values)->Save();
  for (const size_t cut : {size_t{0}, size_t{100}, kMany / 2, kMany - 100}) {
    const auto merged = After("mse", std::span(values).first(cut));
    EXPECT_TRUE(dynamic_cast<MergeableObserver&>(*merged).Merge(
        After("mse", std::span(values).subspan(cut))->Save()));
    EXPECT_EQ(merged->Save(), whole) << cut;
  }
}

}  // namespace
}  // namespace tare
