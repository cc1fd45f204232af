#include "calib/qat/origin.h"

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "calib/scheme/recipe/recipe_file.h"
#include "calib/sim/freeze.h"
#include "models/quant/weight_blocks.h"
#include "models/serialize/serialize.h"
#include "sdk/format/checksum.h"

namespace tare::qat {
namespace {

constexpr std::string_view kBlocksMark = "# Some weights are in blocks.\n";

}  // namespace

Result<std::string> FingerprintOf(const Prepared& model) {
  // A file holds all that matters of a graph, float or not.
  TARE_ASSIGN_OR_RETURN(const auto file, Serialize(Freeze(model.float_graph())));
  return fmt::format("{:016x} {:016x}", format::FileChecksum(file), model.init_checksum());
}

bool HadBlocks(const Origin& origin) {
  return origin.recipe.find(kBlocksMark) != std::string::npos;
}

Recipe AsCompared(Recipe recipe) {
  // It only judges the result, so a run that failed by it may be resumed with another.
  recipe.quality.floor.reset();
  recipe.calibration.gptq = recipe.calibration.gptq.value_or(false);
  // The origin has a mark for whether there are blocks, and older ones lack this key.
  if (recipe.weights.block_size == 0) recipe.weights.block_size.reset();
  return recipe;
}

Recipe RecipeOfRun(Recipe recipe, const std::optional<Origin>& resumed) {
  recipe = AsCompared(std::move(recipe));
  TrainingRecipe& training = recipe.training;
  if (resumed && resumed->recipe.find("\ntraining.adaptive = true\n") == std::string::npos)
    training.adaptive = false;
  if (training.adaptive) return recipe;
  training.epochs = training.epochs.value_or(kFixedEpochs);
  training.batch_size = training.batch_size.value_or(kFixedBatchSize);
  training.held_out = training.held_out.value_or(kFixedHeldOut);
  return recipe;
}

Result<Origin> OriginOf(Prepared& model, const Recipe& recipe, Batches& training,
                        Batches& held_out) {
  TARE_ASSIGN_OR_RETURN(const std::string fingerprint, FingerprintOf(model));
  TARE_ASSIGN_OR_RETURN(const std::string trained_on, training.Fingerprint());
  TARE_ASSIGN_OR_RETURN(const std::string chosen_on, held_out.Fingerprint());
  Origin origin{
      fingerprint,
      fmt::format("{} {} {} {}", training.count(), trained_on, held_out.count(), chosen_on),
      ToToml(recipe)};
  for (const TensorQuantizer& quantizer : model.quantizers()) {
    const QuantizerPlan& plan = quantizer.plan();
    if (quantizer.observer_on() == (plan.observer != kNone) &&
        quantizer.quantizer_on() == (plan.method != kNone)) {
      continue;
    }
    origin.recipe += fmt::format("# '{}': observer {}, quantizer {}\n", plan.name,
                                 quantizer.observer_on(), quantizer.quantizer_on());
  }
  if (HasBlocks(model.graph())) origin.recipe += kBlocksMark;
  return origin;
}

}  // namespace tare::qat
