#ifndef TARE_CALIB_SCHEME_RECIPE_KEYS_H_
#define TARE_CALIB_SCHEME_RECIPE_KEYS_H_

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "calib/base/interface/closeness.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/quant/precision.h"
#include "sdk/base/errors.h"

// The keys of a recipe, listed once for reading, checking and writing. Each
// Visit...Keys calls visit(key, member), with Limits as a third argument for numbers.
namespace tare {

inline constexpr int64_t kRecipeVersion = 1;

// The finite numbers that a key takes.
struct Limits {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  bool excludes_min = false;
  bool excludes_max = false;

  // The error reads on from the key: "is 9, but must be at least 0 and at most 1".
  Status Check(double number) const;
};

// The words for an enumeration's values. The argument only chooses the overload.
template <typename Enum>
using Words = std::vector<std::pair<std::string, Enum>>;
Words<GridKind> WordsFor(GridKind);
Words<Rule::Output> WordsFor(Rule::Output);
Words<DynamicRecipe::Mode> WordsFor(DynamicRecipe::Mode);
Words<CalibrationRecipe::Reconstruction> WordsFor(CalibrationRecipe::Reconstruction);
Words<TrainingRecipe::Loss> WordsFor(TrainingRecipe::Loss);
Words<TrainingRecipe::Optimizer> WordsFor(TrainingRecipe::Optimizer);
Words<TrainingRecipe::Schedule> WordsFor(TrainingRecipe::Schedule);
Words<TrainingRecipe::BatchNorm> WordsFor(TrainingRecipe::BatchNorm);
Words<TrainingRecipe::WeightRounding> WordsFor(TrainingRecipe::WeightRounding);

void VisitPointKeys(Target target, auto& point, auto& visit) {
  constexpr Limits kBits{kFewestBits, kMostBits};
  visit("bits", point.bits, kBits);
  visit("candidates", point.candidates, kBits);
  visit("grid", point.grid);
  visit("observer", point.observer);
  visit("observer_settings", point.observer_settings);
  visit("method", point.method);
  visit("method_settings", point.method_settings);
  if (target == Target::kWeights) {
    visit("per_channel", point.per_channel);
    visit("block_size", point.block_size, Limits{0, 1 << 16});
    visit("full_range", point.full_range);
  } else {
    visit("always_signed", point.always_signed);
    visit("headroom", point.headroom, Limits{1, 1024});
  }
}

void VisitDynamicKeys(auto& dynamic, auto& visit) {
  visit("mode", dynamic.mode);
  visit("bits", dynamic.bits, Limits{kFewestBits, kMostBits});
  visit("signed", dynamic.is_signed);
  visit("reduce_range", dynamic.reduce_range);
}

void VisitCalibrationKeys(auto& calibration, auto& visit) {
  visit("samples", calibration.samples, Limits{1});
  visit("keep_outliers", calibration.keep_outliers);
  visit("held_out", calibration.held_out, Limits{0, 0.5});
  visit("equalization", calibration.equalization);
  visit("bias_correction", calibration.bias_correction);
  visit("scale_search", calibration.scale_search);
  visit("gptq", calibration.gptq);
  visit("compensation", calibration.compensation);
  visit("reconstruction", calibration.reconstruction);
  visit("reconstruction_steps", calibration.reconstruction_steps, Limits{1, 1'000'000});
  visit("activation_drop", calibration.activation_drop, Limits{0, 1});
  visit("cache_megabytes", calibration.cache_megabytes, Limits{1, 1 << 30});
  visit("equalize_weights", calibration.equalize_weights);
  visit("clip_ends", calibration.clip_ends);
  visit("smoothing", calibration.smoothing, Limits{0, 1});
}

void VisitQualityKeys(auto& quality, auto& visit) {
  visit("floor", quality.floor, Limits{-kMostDb, kMostDb});
  visit("repair", quality.repair);
  for (size_t i = 0; i < kOutputKindNames.size(); ++i) visit(kOutputKindNames[i], quality.kinds[i]);
}

void VisitTrainingKeys(auto& training, auto& visit) {
  constexpr Limits kCount{1, 1'000'000};
  constexpr Limits kShare{0, 1};
  constexpr Limits kBelowOne{.min = 0, .max = 1, .excludes_max = true};
  visit("adaptive", training.adaptive);
  visit("epochs", training.epochs, kCount);
  visit("steps", training.steps, Limits{1, 1e9});
  visit("batch_size", training.batch_size, kCount);
  visit("micro_batch_size", training.micro_batch_size, kCount);
  visit("held_out", training.held_out, kBelowOne);
  visit("augment", training.augment);
  visit("crop", training.crop, Limits{0, kCount.max});
  visit("flip", training.flip);
  visit("loss", training.loss);
  visit("temperature", training.temperature, Limits{.min = 0, .excludes_min = true});
  visit("feature_weight", training.feature_weight, Limits{0});
  visit("distill_tensors", training.distill_tensors);
  visit("mixed", training.mixed);
  visit("mixed_lambda", training.mixed_lambda, kShare);
  visit("optimizer", training.optimizer);
  visit("learning_rate", training.learning_rate, Limits{0});
  visit("scale_learning_rate", training.scale_learning_rate, Limits{0});
  visit("relative_rate", training.relative_rate);
  visit("momentum", training.momentum, kBelowOne);
  visit("weight_decay", training.weight_decay, Limits{0});
  visit("schedule", training.schedule);
  visit("warm_up", training.warm_up, kShare);
  visit("freeze_observers_at", training.freeze_observers_at, kShare);
  visit("freeze_batch_norm_at", training.freeze_batch_norm_at, kShare);
  visit("batch_norm", training.batch_norm);
  visit("weight_rounding", training.weight_rounding);
  visit("oscillation_limit", training.oscillation_limit,
        Limits{.min = 0, .max = 1, .excludes_min = true});
}

// Calls visit.Section(key, keys), where keys(v) visits the section's keys with v.
void VisitPointSections(auto& holder, auto& visit) {
  visit.Section("weights", [&](auto& v) { VisitPointKeys(Target::kWeights, holder.weights, v); });
  visit.Section("activations",
                [&](auto& v) { VisitPointKeys(Target::kActivations, holder.activations, v); });
}

void VisitRuleKeys(auto& rule, auto& visit) {
  visit("name", rule.name);
  visit("op", rule.op);
  visit("keep_float", rule.keep_float);
  visit("output", rule.output);
  visit("dynamic", rule.dynamic);
  VisitPointSections(rule, visit);
}

// All but version, extends and the rules.
void VisitRecipeKeys(auto& recipe, auto& visit) {
  visit("seed", recipe.seed);
  VisitPointSections(recipe, visit);
  visit.Section("dynamic", [&](auto& v) { VisitDynamicKeys(recipe.dynamic, v); });
  visit.Section("calibration", [&](auto& v) { VisitCalibrationKeys(recipe.calibration, v); });
  visit.Section("quality", [&](auto& v) { VisitQualityKeys(recipe.quality, v); });
  visit.Section("training", [&](auto& v) { VisitTrainingKeys(recipe.training, v); });
}

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_KEYS_H_
