#include "calib/api/training_recipe.h"

#include <fmt/format.h>

#include <algorithm>

#include "calib/base/text.h"
#include "calib/qat/origin.h"
#include "calib/qat/oscillation.h"
#include "models/quant/precision.h"

namespace tare {
namespace {

bool NarrowsAnything(const Recipe& recipe) {
  const auto narrows = [](const auto& part) {
    return std::min(part.weights.bits.value_or(kDeviceBits),
                    part.activations.bits.value_or(kDeviceBits)) < kDeviceBits;
  };
  return narrows(recipe) || std::ranges::any_of(recipe.rules, narrows);
}

}  // namespace

void PrepareForTraining(const JobOptions& options, Recipe& recipe) {
  if (options.resumes_unrepaired_run()) recipe.training.adaptive = false;
  if (options.resumed && !qat::HadBlocks(*options.resumed))
    recipe.weights.block_size = recipe.weights.block_size.value_or(0);
  // At 8 bits, the repair adds compensation where it is needed.
  if (!recipe.training.adaptive || !options.init.empty() || recipe.dynamic.is_on() ||
      !NarrowsAnything(recipe))
    return;
  CalibrationRecipe& calibration = recipe.calibration;
  calibration.equalize_weights = calibration.equalize_weights.value_or(true);
  if (!calibration.refines()) calibration.compensation = calibration.compensation.value_or(true);
}

std::string AdviseOnTraining(const TrainingRecipe& recipe, const Graph& placed,
                             const TrainingOutcome& outcome) {
  if (FewestBits(placed) >= kDeviceBits && outcome.report.loss_name.starts_with("distill"))
    return "No layer has fewer than 8 bits, and then calibration often leaves nothing to gain: "
           "`tare calibrate` is enough.";
  if (recipe.learning_rate) return "Lower training.learning_rate, or leave it to Tare.";
  if ((recipe.epochs || recipe.steps) &&
      outcome.report.steps < qat::OscillationFreezer::kFewestSteps) {
    return fmt::format(
        "A run of {} is short. Without --epochs and training.steps, Tare chooses the length.",
        FormatCount(outcome.report.steps, "step"));
  }
  constexpr int64_t kFewSamples = 100;
  if (outcome.samples < kFewSamples)
    return "More samples would help, above all ones that differ from these.";
  return "A longer run may help (training.steps), or more bits for the layers that --report shows "
         "to be worst.";
}

}  // namespace tare
