#include "calib/ptq/refine/reconstruction.h"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <set>
#include <utility>

#include "calib/base/progress.h"
#include "calib/data/compared.h"
#include "calib/data/tokens.h"
#include "calib/data/training/random.h"
#include "calib/ptq/refine/layer_weights.h"
#include "calib/ptq/refine/soft_block.h"
#include "calib/sim/custom_gradient.h"
#include "models/quant/precision.h"

namespace tare::refine {
namespace {

struct Effort {
  int64_t steps = 0;
  int64_t batch_size = 0;
  int64_t cached_calls = 0;
};

// Of the forward passes through the whole model: in one step, and in all.
constexpr double kPerStep = 2e9;
constexpr double kInAll = 3e12;

int64_t BatchSizeFor(const CallCost& cost) { return cost.CallsWithin(kPerStep, 4, 16); }

int64_t StepsFor(const CallCost& cost) {
  return cost.CallsWithin(kInAll / static_cast<double>(BatchSizeFor(cost)), 200, 6000);
}

Effort ChooseEffort(const Setting& setting, const CallCost& cost, std::span<const Block> blocks) {
  const int64_t batch_size = BatchSizeFor(cost);
  const int64_t steps = setting.recipe.calibration.reconstruction_steps.value_or(StepsFor(cost));
  const int64_t fitting = setting.cache_bytes() / ActivationCache::BytesPerCall(blocks, cost);
  return {steps, batch_size, std::clamp<int64_t>(fitting, 1, steps * batch_size)};
}

Status Fit(SoftBlock& block, std::vector<Trainable> trainables, ActivationCache& cache,
           const Setting& setting, int64_t steps, std::mt19937_64& random, ProgressMeter& bar) {
  const at::AutoGradMode gradients(true);
  Optimizer optimizer(std::move(trainables), {.learning_rate = 1}, kDeviceBits);
  for (int64_t step = 0; step < steps; ++step) {
    gpu::Readback readback(setting.device);
    TARE_ASSIGN_OR_RETURN(const at::Tensor loss, block.Loss(cache.Draw(random), random, readback));
    if (loss.requires_grad()) sim::Differentiate(loss);
    // The rate falls only to half, since the last free weights have far to go.
    TARE_RETURN_IF_ERROR(optimizer.Step(step, 2 * steps, readback));
    TARE_RETURN_IF_ERROR(block.FetchScales(readback));
    TARE_RETURN_IF_ERROR(readback.Finish());
    block.Harden(step + 1, steps);
    bar.Advance(1);
  }
  return {};
}

}  // namespace

bool IsTooLargeToReconstruct(const CallCost& cost) {
  constexpr int64_t kFewestSteps = 1000;
  return StepsFor(cost) < kFewestSteps;
}

Result<Graph> Reconstruct(Graph graph, const Setting& setting) {
  const bool by_layers =
      setting.recipe.calibration.reconstruction == CalibrationRecipe::Reconstruction::kLayers;
  const bool gives_logits = IsClassifier(graph) || AsLanguageModel(graph);
  const std::vector<Block> blocks =
      FindBlocks(graph, gives_logits ? std::vector{LogitsOf(graph)} : ImitatedTensors(graph),
                 by_layers ? 1 : 2);
  TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(setting.reference, setting.data));
  const Effort effort = ChooseEffort(setting, cost, blocks);
  TARE_ASSIGN_OR_RETURN(ActivationCache cache,
                        ActivationCache::Read(setting, effort.cached_calls, effort.batch_size));
  sim::Executor in_float(setting.reference, setting.device);
  in_float.SetQuantizers(false);
  const std::vector<QuantizerPlan> plans = PlanQuantizers(graph, setting.recipe);
  std::set<ValueId> settled;
  std::mt19937_64 random = feed::RandomFor(feed::Purpose::kReconstruction, setting.recipe.seed);
  // A copy costs two passes through the model, so each should be drawn a few times.
  constexpr int64_t kFewestDraws = 4;
  cache.AddShiftedCopies(
      graph, std::min(effort.cached_calls, effort.steps * effort.batch_size / kFewestDraws),
      random);
  ProgressMeter bar("learning to round", effort.steps * std::ssize(blocks));
  for (const Block& block : blocks) {
    TARE_RETURN_IF_ERROR(cache.Enter(block, in_float));
    SoftBlock soft(graph, block, plans, setting);
    TARE_ASSIGN_OR_RETURN(auto trainables, soft.Start(cache.Draw(random), settled));
    if (trainables.empty()) {
      bar.Advance(effort.steps);
    } else {
      TARE_RETURN_IF_ERROR(
          Fit(soft, std::move(trainables), cache, setting, effort.steps, random, bar));
      soft.WriteTo(graph);
      TARE_RETURN_IF_ERROR(FitGrids(graph));
    }
    TARE_RETURN_IF_ERROR(cache.Leave(graph));
  }
  return graph;
}

}  // namespace tare::refine
