#include <cmath>
#include <memory>
#include <string>

#include "calib/base/interface/extensions.h"
#include "sdk/base/errors.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using enum GridKind;
using enum Target;
using ::testing::HasSubstr;

// Factories that tell, by refusing, what they were given.
Result<std::unique_ptr<Observer>> TellSettings(const Settings& settings) {
  return InvalidArgument(testing::PrintToString(settings));
}

Result<std::unique_ptr<Quantizer>> TellMax(const Settings& /*settings*/, const GridFormat& format) {
  return InvalidArgument(std::to_string(format.max));
}

TEST(RegistryTest, WhatIsUnknownListsWhatIsValid) {
  const Registry registry;
  EXPECT_EQ(
      ErrorOf(registry.MakeObserver("ema")),
      "unknown observer 'ema'; choose from kl, l2, lp, mae, minmax, moving-average, mse, passive, "
      "percentile");
  EXPECT_EQ(ErrorOf(registry.MakeQuantizer(kActivations, "tqt", {kUniform})),
            "there is no method 'tqt' for activations on a uniform grid; choose from "
            "lsq (power-of-two, symmetric, uniform), ste (power-of-two, symmetric, uniform), "
            "tqt (power-of-two, symmetric)");
  EXPECT_EQ(ErrorOf(registry.MakeQuantizer(kWeights, "lsq", {kSymmetric}, {{"masked", 1}})),
            "method 'lsq' for weights on a symmetric grid: unknown setting 'masked'; choose from "
            "gradient_scale, margin");
  EXPECT_EQ(ErrorOf(registry.MakeObserver("mse", {{"bins", 1}})),
            "observer 'mse': unknown setting 'bins'; it takes none");
}

TEST(RegistryTest, RefusesValuesOutOfRange) {
  const Registry registry;
  const auto observer = [&](const char* name, const char* key, double value) {
    return ErrorOf(registry.MakeObserver(name, {{key, value}}));
  };
  const auto method = [&](const char* name, const char* key, double value) {
    return ErrorOf(registry.MakeQuantizer(kWeights, name, {}, {{key, value}}));
  };
  EXPECT_EQ(observer("moving-average", "rate", 1.5),
            "observer 'moving-average': 'rate' is 1.5; give a number from 0 to 1");
  EXPECT_THAT(observer("moving-average", "rate", NAN), HasSubstr("'rate' is NaN"));
  EXPECT_THAT(observer("percentile", "percentile", 0.99), HasSubstr("from 50 to 100"));
  EXPECT_THAT(observer("passive", "max", 1e39), HasSubstr("'max' is 1e+39"));
  EXPECT_THAT(observer("passive", "min", 2), HasSubstr("give a 'min' below 'max'"));
  EXPECT_THAT(method("ste", "masked", 0.5), HasSubstr("give true (1) or false (0)"));
  EXPECT_THAT(method("ste", "learn_scale", 2), HasSubstr("'learn_scale' is 2"));
  EXPECT_THAT(method("lsq", "margin", -0.1), HasSubstr("from 0 to 1"));
  EXPECT_THAT(method("lsq", "gradient_scale", INFINITY), HasSubstr("'gradient_scale' is inf"));
}

TEST(RegistryTest, AFactoryGetsItsDefaultsUnderTheOverrides) {
  Registry registry;
  Must(registry.AddObserver("mine", {{"a", 1}, {"b", 2}}, TellSettings));
  EXPECT_EQ(ErrorOf(registry.MakeObserver("mine", {{"b", 3}})),
            R"(observer 'mine': { ("a", 1), ("b", 3) })");
  EXPECT_THAT(ErrorOf(registry.MakeObserver("mine", {{"a", NAN}})), HasSubstr("'a' is NaN"));
}

TEST(RegistryTest, AQuantizerIsAddedForOneTargetAndGrid) {
  Registry registry;
  Must(registry.AddQuantizer(kWeights, "tqt", kUniform, {}, TellMax));
  EXPECT_EQ(ErrorOf(registry.MakeQuantizer(kWeights, "tqt", {kUniform, -8, 7})),
            "method 'tqt' for weights on a uniform grid: 7");
  EXPECT_THAT(ErrorOf(registry.MakeQuantizer(kActivations, "tqt", {kUniform})),
              HasSubstr("there is no method"));
}

TEST(RegistryTest, RefusesADuplicateAndKeepsTheFirst) {
  Registry registry;
  EXPECT_THAT(ErrorOf(registry.AddObserver("mse", {}, TellSettings)),
              HasSubstr("observer 'mse': it is registered already"));
  EXPECT_THAT(ErrorOf(registry.AddQuantizer(kWeights, "ste", kUniform, {}, TellMax)),
              HasSubstr("registered already"));
  EXPECT_TRUE(registry.MakeObserver("mse").ok());
  EXPECT_TRUE(registry.MakeQuantizer(kWeights, "ste", {kUniform}).ok());
}

TEST(RegistryTest, RefusesEntriesThatCouldNotWork) {
  Registry registry;
  EXPECT_THAT(ErrorOf(registry.AddObserver("none", {}, TellSettings)), HasSubstr("that name"));
  EXPECT_THAT(ErrorOf(registry.AddObserver("mine", {}, nullptr)), HasSubstr("factory is empty"));
  EXPECT_THAT(ErrorOf(registry.AddObserver("mine", {{"a", NAN}}, TellSettings)), HasSubstr("NaN"));
  Must(registry.AddObserver("mine", {}, [](const Settings&) { return nullptr; }));
  EXPECT_THAT(ErrorOf(registry.MakeObserver("mine")), HasSubstr("gave null"));
}

}  // namespace
}  // namespace tare
