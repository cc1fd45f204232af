#include "calib/scheme/recipe/recipe_file.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>

#include "calib/scheme/quantizers/names.h"
#include "calib/scheme/recipe/choices.h"
#include "models/quant/precision.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kFixture = "calib/scheme/recipe/testdata/version_1.toml";

Result<Recipe> Parse(std::string_view toml) { return ParseRecipe(toml, "r.toml", Registry()); }
Result<Recipe> Load(const std::string& name) { return LoadRecipe(name, Registry()); }

TEST(RecipeFileTest, ReadsVersionOne) {
  const Recipe recipe = Must(Load(kFixture));
  EXPECT_EQ(recipe.seed, 7);
  EXPECT_EQ(recipe.weights, (QuantizerRecipe{.bits = 4,
                                             .candidates = {{2, 4, 8}},
                                             .observer = "minmax",
                                             .method = "ste",
                                             .per_channel = true}));
  // The preset's rate went with its observer.
  EXPECT_EQ(recipe.activations.observer_settings, (Settings{{"percentile", 99.9}}));
  ASSERT_EQ(recipe.rules.size(), 2);
  EXPECT_EQ(recipe.rules[0].name, "head/*");
  EXPECT_EQ(recipe.rules[0].keep_float, true);
  EXPECT_EQ(recipe.rules[1].op, "conv");
  EXPECT_EQ(recipe.rules[1].origin, fmt::format("{}:19", kFixture));
  EXPECT_EQ(recipe.rules[1].weights,
            (QuantizerRecipe{.method = "lsq", .method_settings = {{"margin", 0.25}}}));
  EXPECT_EQ(recipe.calibration.samples, 128);
  EXPECT_EQ(recipe.training.epochs, 3);
  EXPECT_EQ(recipe.training.loss, TrainingRecipe::Loss::kCrossEntropy);
  EXPECT_EQ(recipe.training.learning_rate, 2e-4);
}

TEST(RecipeFileTest, ReadsTextAsWindowsSavesIt) {
  std::ifstream file(kFixture);
  std::string windows = "\xEF\xBB\xBF";
  for (std::string line; std::getline(file, line);) windows += line + "\r\n";
  EXPECT_EQ(ToToml(Must(Parse(windows))), ToToml(Must(Load(kFixture))));
}

TEST(RecipeFileTest, EveryKeyIsReadAndWrittenBack) {
  constexpr std::string_view kText = R"(version = 1
seed = "18446744073709551615"
weights.bits = 3
weights.candidates = [3, 16]
weights.grid = "power-of-two"
weights.observer = "passive"
weights.observer_settings.max = 1e+30
weights.observer_settings.min = -0.1
weights.method = "ste"
weights.method_settings.masked = 0
weights.per_channel = false
weights.full_range = true
activations.always_signed = true
dynamic.mode = "per-tensor"
dynamic.bits = 8
dynamic.signed = true
dynamic.reduce_range = false
calibration.samples = 9
calibration.held_out = 0.4
calibration.equalization = false
calibration.bias_correction = false
calibration.scale_search = true
calibration.gptq = true
calibration.reconstruction = "layers"
calibration.reconstruction_steps = 17
calibration.activation_drop = 0.6
calibration.cache_megabytes = 5
calibration.equalize_weights = true
calibration.clip_ends = true
calibration.smoothing = 0.25
training.adaptive = false
training.epochs = 2
training.steps = 50
training.batch_size = 7
training.micro_batch_size = 3
training.held_out = 0.125
training.augment = false
training.crop = 4
training.flip = true
training.loss = "distill-kl"
training.temperature = 2.5
training.feature_weight = 0.75
training.distill_tensors = ["a*", "é\\\"\n"]
training.mixed = true
training.mixed_lambda = 0.3
training.optimizer = "sgd"
training.learning_rate = 1e-07
training.scale_learning_rate = 0.02
training.relative_rate = false
training.momentum = 0.8
training.weight_decay = 0.0005
training.schedule = "constant"
training.warm_up = 0.11
training.freeze_observers_at = 0.22
training.freeze_batch_norm_at = 0.33
training.batch_norm = "live"
training.weight_rounding = "gradual"
training.oscillation_limit = 0.44

[[rule]]
name = "x"
op = "*"
keep_float = false
output = "int16"
dynamic = true
activations.bits = 5
)";
  const Recipe recipe = Must(Parse(kText));
  EXPECT_EQ(ToToml(recipe), kText);
  EXPECT_EQ(recipe.seed, UINT64_MAX);
  const TrainingRecipe& t = recipe.training;
  EXPECT_THAT(t.distill_tensors, ElementsAre("a*", "é\\\"\n"));
  EXPECT_THAT((std::vector{*t.held_out, *t.temperature, t.mixed_lambda, *t.learning_rate,
                           *t.scale_learning_rate, t.momentum, t.weight_decay, t.warm_up,
                           t.freeze_observers_at, t.freeze_batch_norm_at, t.oscillation_limit}),
              ElementsAre(0.125, 2.5, 0.3, 1e-7, 0.02, 0.8, 0.0005, 0.11, 0.22, 0.33, 0.44));
}

TEST(RecipeFileTest, ErrorsSayWhereWhatAndWhatIsValid) {
  const struct {
    const char* toml;
    const char* want;
  } cases[] = {
      {"\n[weights", "2: this is not valid TOML"},
      {"seed = 1 é", "1: this is not valid TOML"},
      {"shiny = 1\nversion = 2", "2: this is a recipe of version 2"},
      {"[trainning]",
       "1: unknown key 'trainning'; the keys there are version, extends, seed, "
       "weights, activations, dynamic, calibration, quality, training, rule (did you mean "
       "'training'?)"},
      {"[activations]\nper_channel = true", "2: unknown key 'activations.per_channel'"},
      {"[[rule]]\n[[rule]]\nweights.bit = 4", "3: unknown key 'rule[1].weights.bit'"},
      {"[rule]", "1: rule is a table, but must be a list of tables, each headed [[rule]]"},
      {"weights = 4", "1: weights is 4, but must be a table"},
      {"extends = 'mtc'",
       "1: extends is \"mtc\", but must be one of default, int8, best, dynamic,"},
      {"seed = -1", "1: seed is -1, but must be a whole number, at least 0"},
      {"weights.bits = '4'", "1: weights.bits is \"4\", but must be a whole number"},
      {"weights.bits = 4.5", "1: weights.bits is 4.5, but must be a whole number"},
      {"weights.bits = 1", "1: weights.bits is 1, but must be at least 2 and at most 16"},
      {"weights.bits = 4294967300", "1: weights.bits is 4294967300, but must be at least 2"},
      {"weights.candidates = [8,\n17]", "2: weights.candidates[1] is 17, but"},
      {"\nweights.candidates = [2, 4]", "2: weights.candidates: [2, 4] lacks the chosen width, 8"},
      {"training.flip = 1", "1: training.flip is 1, but must be true or false"},
      {"training.distill_tensors = 'a'",
       "1: training.distill_tensors is \"a\", but must be a list"},
      {"training.mixed_lambda = nan", "1: training.mixed_lambda is nan, but must be at least 0"},
      {"training.mixed_lambda = 1.5", "1: training.mixed_lambda is 1.5, but"},
      {"training.learning_rate = inf",
       "1: training.learning_rate is inf, but must be at least 0 and finite"},
      {"training.temperature = 0", "1: training.temperature is 0, but must be above 0"},
      {"training.momentum = 1", "1: training.momentum is 1, but must be at least 0 and below 1"},
      {"training.loss = 'cross_entropy'",
       "1: training.loss is \"cross_entropy\", but must be one of distill, distill-kl, "
       "distill-mse, distill-quality, distill-tokens, cross-entropy, causal-lm, mse (did you mean "
       "'cross-entropy'?)"},
      {"[weights]\nobserver = 'ema'",
       "2: weights.observer: unknown observer 'ema'; choose from kl,"},
      {"[weights]\nmethod = 'ste'\nmethod_settings.mask = true",
       "3: weights.method_settings: method 'ste' for weights on a symmetric grid: unknown setting "
       "'mask'; choose from learn_scale, masked"},
      {"weights.method_settings.margin = nan", "1: weights.method_settings.margin is nan, but"},
      {"[weights]\nmethod = 'none'\nmethod_settings.masked = 1", "3: weights.method_settings: the"},
      {"activations.method = 'tqt'\n[[rule]]\nactivations.grid = 'uniform'",
       "3: rule[0].activations.grid: there is no method 'tqt' for activations on a uniform grid; "
       "choose from lsq"},
      {"[[rule]]\nweights.method_settings.margin = 0",
       "2: rule[0].weights.method_settings: name the method in the same rule"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(ErrorOf(Parse(c.toml)), StartsWith(fmt::format("r.toml:{}", c.want)));
  }
}

TEST(RecipeFileTest, LoadingExplainsWhatIsNotARecipe) {
  EXPECT_THAT(ErrorOf(Load("yaml")),
              AllOf(StartsWith("yaml: there is no such recipe file or preset"),
                    HasSubstr("did you mean 'yamle'?")));
  EXPECT_THAT(ErrorOf(Load("calib")), StartsWith("calib: cannot be read"));
  const std::string large = ::testing::TempDir() + "large.toml";
  std::ofstream(large) << std::string(2 << 20, '#');
  EXPECT_THAT(ErrorOf(Load(large)), HasSubstr("too large for a recipe"));
}

TEST(RecipeFileTest, NamesWhatAProgramRegistered) {
  constexpr std::string_view kText = "weights = { observer = 'mine', observer_settings.'a b' = 2 }";
  Registry registry;
  Must(registry.AddObserver("mine", {{"a b", 1}},
                            [](const Settings&) { return Registry().MakeObserver("minmax"); }));
  const Recipe recipe = Must(ParseRecipe(kText, "r.toml", registry));
  EXPECT_EQ(Must(ParseRecipe(ToToml(recipe), "r.toml", registry)).weights, recipe.weights);
  EXPECT_THAT(ErrorOf(CheckRecipe(recipe, Registry())), HasSubstr("unknown observer 'mine'"));
}

TEST(CheckRecipeTest, ChecksWhatNoFileSet) {
  const Registry registry;
  Must(CheckRecipe({}, registry));
  EXPECT_EQ(ErrorOf(CheckRecipe({.activations = {.bits = 0}}, registry)),
            "activations.bits is 0, but must be at least 2 and at most 16");
  EXPECT_THAT(ErrorOf(CheckRecipe({.training = {.mixed_lambda = NAN}}, registry)),
              StartsWith("training.mixed_lambda is nan"));
  EXPECT_THAT(ErrorOf(CheckRecipe({.rules = {{.weights = {.candidates = {{8, 40}}}}}}, registry)),
              StartsWith("rule[0].weights.candidates[1] is 40"));
}

// "-127..127 symmetric per-channel minmax lsq"
std::string Describe(Target target, const QuantizerRecipe& point) {
  const QuantizerPlan plan =
      Complete(target, point, PlacedGrid(target, point, point.bits.value_or(kDeviceBits)));
  std::string text = fmt::format("{}..{} {}{}{} {}", plan.format.min, plan.format.max,
                                 NameOf(plan.format.kind), plan.per_channel ? " per-channel" : "",
                                 plan.format.may_be_unsigned ? " or unsigned" : "", plan.observer);
  for (const auto& [key, value] : plan.observer_settings) text += fmt::format(" {}={}", key, value);
  text += fmt::format(" {}", plan.method);
  for (const auto& [key, value] : plan.method_settings) text += fmt::format(" {}={}", key, value);
  return text;
}

TEST(PresetsTest, HaveTheDefaultsOfTheirOriginals) {
  const struct {
    const char* name;
    const char* weights;
    const char* activations;
  } cases[] = {
      {"default", "-127..127 symmetric per-channel minmax lsq", "-128..127 uniform mse lsq"},
      {"int8", "-127..127 symmetric per-channel minmax lsq", "-128..127 uniform mse lsq"},
      {"best", "-127..127 symmetric per-channel minmax lsq", "-128..127 uniform mse lsq"},
      {"dynamic", "-127..127 symmetric per-channel minmax lsq", "-128..127 uniform mse lsq"},
      {"megengine", "-127..127 symmetric minmax ste",
       "-128..127 symmetric moving-average rate=0.1 ste"},
      {"megengine-min-max", "-127..127 symmetric minmax ste", "-128..127 symmetric minmax ste"},
      {"megengine-low-bit", "-8..7 symmetric minmax ste",
       "-8..7 symmetric moving-average rate=0.1 ste"},
      {"megengine-calibration", "-127..127 symmetric minmax none", "-128..127 symmetric l2 none"},
      {"megengine-tqt", "-127..127 symmetric none tqt", "-128..127 symmetric none tqt"},
      {"mct", "-128..127 symmetric per-channel mse ste",
       "-128..127 power-of-two or unsigned mse ste learn_scale=1"},
      {"yamle", "-128..127 symmetric moving-average rate=0.01 ste",
       "-128..127 uniform moving-average rate=0.01 ste"},
      {"yamle-static", "-128..127 symmetric l2 none", "-128..127 uniform l2 none"},
      {"archai-mixed", "-127..127 symmetric moving-average rate=1 ste",
       "-128..127 uniform moving-average rate=1 ste"},
      {"archai-dynamic", "-127..127 symmetric minmax ste", "-128..127 uniform mse lsq"},
  };
  std::vector<std::string> names;
  for (const auto& c : cases) {
    names.emplace_back(c.name);
    const Recipe recipe = Must(Load(c.name));
    EXPECT_EQ(Describe(Target::kWeights, recipe.weights), c.weights) << c.name;
    EXPECT_EQ(Describe(Target::kActivations, recipe.activations), c.activations) << c.name;
  }
  EXPECT_EQ(PresetNames(), names);
  EXPECT_EQ(ToToml(Must(Load("default"))), ToToml(Recipe{}));
  EXPECT_TRUE(Must(Load("archai-mixed")).training.mixed);
  EXPECT_EQ(Must(Load("megengine")).training.batch_norm, TrainingRecipe::BatchNorm::kLive);
  EXPECT_EQ(Must(Load("yamle")).training.learning_rate, 1e-3);
}

}  // namespace
}  // namespace tare
