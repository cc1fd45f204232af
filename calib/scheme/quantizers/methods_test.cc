#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/quantizers/names.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using enum GridKind;

std::unique_ptr<Quantizer> Make(const std::string& method, const Settings& settings = {},
                                GridKind kind = kSymmetric, Target target = Target::kWeights) {
  return Must(Registry().MakeQuantizer(target, method, {kind, -8, 7}, settings));
}

struct Slopes {
  double x = 0;
  double scale = 0;
};

Slopes SlopesAt(const Quantizer& quantizer, float u, const StepLimits& limits = {-8, 7}) {
  float gradient = 1;
  const float scale = quantizer.Backward({&u, 1}, limits, {&gradient, 1});
  return {gradient, scale};
}

// Each method as docs/reference/quantizers.md states it.
Slopes Formula(const std::string& method, const Settings& settings, GridKind kind, double u,
               const StepLimits& limits) {
  const double rounded = std::nearbyint(u);
  const double n = std::clamp<double>(rounded, limits.low, limits.high);
  const auto within = [&](double margin) {
    return u >= limits.low - margin && u <= limits.high + margin;
  };
  if (method == "ste") {
    return n == rounded || settings.at("masked") == 0 ? Slopes{1, n - u} : Slopes{0, n};
  }
  if (method == "tqt") return within(0.5) ? Slopes{1, n - u} : Slopes{0, n};
  const double highest = kind == kUniform ? 15 : limits.high;
  const double g = settings.at("gradient_scale") != 0
                       ? settings.at("gradient_scale")
                       : 1 / std::sqrt(highest * static_cast<double>(limits.sharing));
  return within(settings.at("margin")) ? Slopes{1, g * (n - u)} : Slopes{0, g * n};
}

void ExpectFormula(const std::string& method, const Settings& settings, GridKind kind,
                   Target target, const StepLimits& limits) {
  SCOPED_TRACE(testing::Message() << method << testing::PrintToString(settings) << ", "
                                  << NameOf(kind) << ", from " << limits.low);
  const auto quantizer = Make(method, settings, kind, target);
  // Every limit and tie, and the floats next to them.
  std::vector<float> steps;
  for (int halves = -36; halves <= 36; ++halves) {
    const float u = static_cast<float>(halves) / 2;
    steps.insert(steps.end(), {std::nextafter(u, -99.0f), u, std::nextafter(u, 99.0f), u + 0.3f});
  }
  std::mt19937 random(1);
  std::ranges::shuffle(steps, random);
  std::normal_distribution<float> normal;
  std::vector<float> incoming(steps.size());
  for (float& gradient : incoming) gradient = normal(random);

  // Lengths with and without whole vectors, and a rest.
  for (const size_t length : {size_t{0}, size_t{9}, size_t{64}, steps.size()}) {
    std::vector<float> gradient = incoming;
    const float sum = quantizer->Backward(std::span(steps).first(length), limits,
                                          std::span(gradient).first(length));
    double want = 0;
    double size = 0;
    for (size_t i = 0; i < length; ++i) {
      const Slopes slopes = Formula(method, settings, kind, steps[i], limits);
      ASSERT_EQ(gradient[i], incoming[i] * slopes.x) << "u = " << steps[i];
      want += incoming[i] * slopes.scale;
      size += std::abs(incoming[i] * slopes.scale);
    }
    EXPECT_NEAR(sum, want, 1e-6 * size);
    EXPECT_TRUE(std::ranges::equal(std::span(gradient).subspan(length),
                                   std::span(incoming).subspan(length)));
  }
}

TEST(MethodsTest, EveryEntryFollowsItsFormula) {
  const std::pair<std::string, Settings> methods[] = {
      {"ste", {{"masked", 1}}},
      {"ste", {{"masked", 0}}},
      {"lsq", {{"margin", 0.5}, {"gradient_scale", 0}}},
      {"lsq", {{"margin", 0}, {"gradient_scale", 0.25}}},
      {"tqt", {}},
  };
  for (const auto& [method, settings] : methods) {
    for (const Target target : {Target::kWeights, Target::kActivations}) {
      for (const auto& [name, kind] : GridKindNames()) {
        if (method == "tqt" && kind == kUniform) continue;
        ExpectFormula(method, settings, kind, target, {-8, 7, 27});
        ExpectFormula(method, settings, kind, target, {0, 15, 1024});
        if (kind == kUniform) ExpectFormula(method, settings, kind, target, {-15, 0, 5});
      }
    }
  }
}

TEST(MethodsTest, AClippedValueMovesTheThresholdAsWorkedOutByHand) {
  // Signed, 4 bits, threshold 1: the scale is 1/8, x = 2 is 16 steps, and y is 7/8.
  const auto per_threshold = [](const Quantizer& method) { return SlopesAt(method, 16).scale / 8; };
  EXPECT_EQ(per_threshold(*Make("ste", {{"masked", 0}})), -1.125);
  EXPECT_EQ(per_threshold(*Make("lsq", {{"gradient_scale", 0.5}})), 0.4375);
  EXPECT_EQ(per_threshold(*Make("ste")), 0.875) << "masked, a wider threshold raises y";
}

TEST(MethodsTest, LsqDefaultsToHalfAStepOfMarginAndItsOwnGradientScale) {
  const Slopes slopes = SlopesAt(*Make("lsq"), 7.25f, {-8, 7, 28});
  EXPECT_EQ(slopes.x, 1);
  EXPECT_NEAR(slopes.scale, -0.25 / 14, 1e-8);
}

TEST(MethodsTest, OnlySteLeavesTheScaleToTheObserver) {
  EXPECT_FALSE(Make("ste")->LearnsScale());
  EXPECT_TRUE(Make("ste", {{"learn_scale", 1}})->LearnsScale());
  EXPECT_TRUE(Make("lsq")->LearnsScale());
  EXPECT_TRUE(Make("tqt")->LearnsScale());
}

TEST(MethodsTest, HugeAndInfiniteStepsGiveFiniteGradients) {
  for (const float far : {1e10f, 3e38f, std::numeric_limits<float>::infinity()}) {
    for (const auto& masked : {Make("ste"), Make("lsq", {{"gradient_scale", 1}}), Make("tqt")}) {
      EXPECT_EQ(SlopesAt(*masked, far).x, 0);
      EXPECT_EQ(SlopesAt(*masked, far).scale, 7);
      EXPECT_EQ(SlopesAt(*masked, -far).scale, -8);
    }
    const Slopes unmasked = SlopesAt(*Make("ste", {{"masked", 0}}), far);
    EXPECT_EQ(unmasked.x, 1);
    EXPECT_EQ(unmasked.scale, -0x1p20);
  }
}

TEST(MethodsTest, SumsInAFixedOrder) {
  std::mt19937 random(2);
  std::lognormal_distribution<float> magnitude(0, 3);
  std::vector<float> gradient(1001);
  // 32 running sums, then halves folded together. Every slope is 7.
  std::vector<float> sums(32);
  for (size_t i = 0; i < gradient.size(); ++i) {
    gradient[i] = i % 3 == 0 ? -magnitude(random) : magnitude(random);
    sums[i % 32] += gradient[i] * 7;
  }
  for (size_t half = 16; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  const std::vector<float> steps(gradient.size(), 100);
  EXPECT_EQ(Make("ste")->Backward(steps, {-8, 7}, gradient), sums[0]);
}

}  // namespace
}  // namespace tare
