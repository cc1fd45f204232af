#include "calib/scheme/recipe/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "calib/scheme/quantizers/names.h"
#include "calib/scheme/recipe/recipe_file.h"

namespace tare {

Status Limits::Check(double number) const {
  if (std::isfinite(number) && (excludes_min ? number > min : number >= min) &&
      (excludes_max ? number < max : number <= max)) {
    return {};
  }
  std::string wanted = "a finite number";
  if (std::isfinite(min)) wanted = fmt::format("{} {}", excludes_min ? "above" : "at least", min);
  if (std::isfinite(max)) {
    wanted += fmt::format(" and {} {}", excludes_max ? "below" : "at most", max);
  } else if (std::isfinite(min) && !std::isfinite(number)) {
    wanted += " and finite";
  }
  return InvalidArgument(fmt::format("is {}, but must be {}", number, wanted));
}

Words<GridKind> WordsFor(GridKind /*kind*/) { return GridKindNames(); }

Words<Rule::Output> WordsFor(Rule::Output) {
  return {{"float", Rule::Output::kFloat}, {"int16", Rule::Output::kInt16}};
}

Words<DynamicRecipe::Mode> WordsFor(DynamicRecipe::Mode /*mode*/) {
  using enum DynamicRecipe::Mode;
  return {{"off", kOff}, {"per-row", kPerRow}, {"per-tensor", kPerTensor}, {"onnx", kOnnx}};
}

Words<CalibrationRecipe::Reconstruction> WordsFor(CalibrationRecipe::Reconstruction /*units*/) {
  using Units = CalibrationRecipe::Reconstruction;
  return {{"off", Units::kOff}, {"layers", Units::kLayers}, {"blocks", Units::kBlocks}};
}

Words<TrainingRecipe::Loss> WordsFor(TrainingRecipe::Loss /*loss*/) { return LossNames(); }

Words<TrainingRecipe::Optimizer> WordsFor(TrainingRecipe::Optimizer /*optimizer*/) {
  using enum TrainingRecipe::Optimizer;
  return {{"adamw", kAdamW}, {"sgd", kSgd}};
}

Words<TrainingRecipe::Schedule> WordsFor(TrainingRecipe::Schedule /*schedule*/) {
  using enum TrainingRecipe::Schedule;
  return {{"cosine", kCosine}, {"constant", kConstant}};
}

Words<TrainingRecipe::BatchNorm> WordsFor(TrainingRecipe::BatchNorm /*batch_norm*/) {
  using enum TrainingRecipe::BatchNorm;
  return {{"frozen", kFrozen}, {"live", kLive}};
}

Words<TrainingRecipe::WeightRounding> WordsFor(TrainingRecipe::WeightRounding /*rounding*/) {
  using enum TrainingRecipe::WeightRounding;
  return {{"always", kAlways}, {"gradual", kGradual}};
}

std::vector<std::pair<std::string, TrainingRecipe::Loss>> LossNames() {
  using enum TrainingRecipe::Loss;
  return {{"distill", kDistill},
          {"distill-kl", kDistillKl},
          {"distill-mse", kDistillMse},
          {"distill-quality", kDistillQuality},
          {"distill-tokens", kDistillTokens},
          {"cross-entropy", kCrossEntropy},
          {"causal-lm", kCausalLm},
          {"mse", kMse}};
}

std::string_view NameOf(TrainingRecipe::Loss loss) {
  static const Words<TrainingRecipe::Loss> names = LossNames();
  return std::ranges::find(names, loss, &Words<TrainingRecipe::Loss>::value_type::second)->first;
}

}  // namespace tare
