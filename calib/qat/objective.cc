#include "calib/qat/objective.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "calib/qat/losses.h"
#include "calib/qat/quality_loss.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "calib/sim/feeds.h"
#include "calib/sim/samples.h"
#include "calib/verify/quality/judged.h"
#include "models/graph/roles.h"
#include "models/graph/states.h"

namespace tare::qat {
namespace {

using Kind = TrainingRecipe::Loss;

Kind DistillationFor(const Graph& float_graph, const TrainingRecipe& recipe) {
  if (!recipe.distill_tensors.empty()) return Kind::kDistillMse;
  if (AsLanguageModel(float_graph)) return Kind::kDistillTokens;
  if (IsClassifier(float_graph)) return Kind::kDistillKl;
  return recipe.adaptive ? Kind::kDistillQuality : Kind::kDistillMse;
}

// A loss takes an output of integers as floats too.
std::vector<at::Tensor> ToFloatSamples(const Graph& graph, std::span<const ValueId> values,
                                       std::vector<at::Tensor> tensors) {
  for (at::Tensor& tensor : tensors) tensor = tensor.to(at::kFloat);
  return ToSamples(graph, values, std::move(tensors));
}

}  // namespace

Objective::Objective(Prepared& model)
    : model_(&model),
      teacher_(std::make_unique<sim::Executor>(model.float_graph(), model.device())),
      compared_{ValuesOf(model.float_graph().outputs), ValuesOf(model.graph().outputs)} {
  // It rounds far less than any quantizer that the student has.
  teacher_->AllowTf32(true);
}

Result<Objective> Objective::Create(Prepared& model, const TrainingRecipe& recipe, Loss own,
                                    Batches& held_out) {
  Objective objective(model);
  objective.loss_ = std::move(own);
  objective.name_ = "custom";
  if (!objective.loss_) TARE_RETURN_IF_ERROR(objective.ChooseLoss(recipe, held_out));
  return objective;
}

Status Objective::ChooseLoss(const TrainingRecipe& recipe, Batches& held_out) {
  const Graph& float_graph = model_->float_graph();
  const Kind kind =
      recipe.loss == Kind::kDistill ? DistillationFor(float_graph, recipe) : recipe.loss;
  name_ = NameOf(kind);
  imitates_float_ = recipe.distills();
  if (kind != Kind::kDistillMse && !recipe.distill_tensors.empty()) {
    return InvalidArgument(fmt::format(
        "training.distill_tensors is for the losses distill and distill-mse, not {}", name_));
  }
  if (kind == Kind::kCausalLm || kind == Kind::kDistillTokens) return ChooseTokenLoss(kind);
  if (kind == Kind::kMse) {
    compared_ = {};
    for (const size_t result : FindResults(float_graph)) {
      compared_.in_float.push_back(float_graph.outputs[result].value);
      compared_.in_placed.push_back(model_->graph().outputs[result].value);
    }
    loss_ = MeanSquaredError;
    return {};
  }
  if (kind == Kind::kDistillQuality) return ChooseQualityLoss(held_out);
  if (kind == Kind::kDistillMse) {
    if (recipe.distill_tensors.empty()) {
      compared_ = {ImitatedTensors(float_graph), ImitatedTensors(model_->graph())};
    } else {
      TARE_ASSIGN_OR_RETURN(compared_,
                            FindNamedTensors(float_graph, model_->graph(), recipe.distill_tensors));
    }
    TARE_ASSIGN_OR_RETURN(std::vector<double> variances, MeasureVariances(held_out));
    loss_ = DistillMse(std::move(variances));
    return {};
  }
  if (kind == Kind::kCrossEntropy && HasOneResult(float_graph)) {
    if (HidesLogits(float_graph)) {
      return InvalidArgument(
          "cross-entropy needs logits, but the model goes on computing after its last sigmoid or "
          "softmax; end it before that with --outputs, or use distill");
    }
    if (EndsInSigmoid(float_graph) ||
        (ThresholdOf(float_graph) == 0 && !GivesScores(float_graph))) {
      compared_ = {{LogitsOf(float_graph)}, {LogitsOf(model_->graph())}};
      loss_ = BinaryCrossEntropy;
      return {};
    }
  }
  if (!GivesScores(float_graph)) {
    return InvalidArgument(
        fmt::format("the loss {} needs a model with one output, which scores the classes of each "
                    "sample; use distill for this one",
                    name_));
  }
  compared_ = {{LogitsOf(float_graph)}, {LogitsOf(model_->graph())}};
  if (kind == Kind::kCrossEntropy) {
    loss_ = CrossEntropy;
    return {};
  }
  const std::optional<ValueId> features = FeaturesOf(float_graph);
  if (features && recipe.feature_weight > 0) {
    compared_.in_float.push_back(*features);
    compared_.in_placed.push_back(FeaturesOf(model_->graph()).value());
  }
  TARE_ASSIGN_OR_RETURN(std::vector<double> variances, MeasureVariances(held_out));
  // At a temperature of 1 a confident model says little of any class but one.
  const double temperature = recipe.temperature.value_or(2 * std::sqrt(variances[0]));
  loss_ = DistillKl(temperature, recipe.feature_weight, std::move(variances));
  return {};
}

Status Objective::ChooseQualityLoss(Batches& held_out) {
  constexpr int64_t kEnoughCalls = 64;
  const at::NoGradGuard no_gradients;
  const Graph& graph = model_->float_graph();
  const std::vector<ValueId> judged = JudgedValues(graph, /*after_selection=*/false);
  std::vector<std::vector<at::Tensor>> outputs;
  OutputKinds kinds = model_->recipe().quality.kinds;
  for (int64_t index = 0, calls = 0; index < held_out.count() && calls < kEnoughCalls; ++index) {
    TARE_ASSIGN_OR_RETURN(const TrainingBatch whole, ReadBatch(*model_, held_out, 0, index));
    if (whole.calls.empty()) continue;
    calls += whole.call_count() / whole.given.steps;
    if (whole.given.steps > 1) kinds = IgnoringStates(graph, std::move(kinds));
    for (const TrainingBatch& batch : SplitBatch(*model_, whole)) {
      TARE_ASSIGN_OR_RETURN(outputs.emplace_back(),
                            teacher_->Run(ToFeeds(graph, batch.calls), judged));
      for (at::Tensor& output : outputs.back()) output = output.cpu();
    }
  }
  TARE_ASSIGN_OR_RETURN(QualityLoss made, MakeQualityLoss(*model_, kinds, outputs));
  compared_ = std::move(made.compared);
  loss_ = std::move(made.loss);
  return {};
}

Status Objective::ChooseTokenLoss(Kind kind) {
  language_model_ = AsLanguageModel(model_->float_graph());
  if (!language_model_) {
    return InvalidArgument(
        fmt::format("the loss {} needs a language model, whose first output has logits of the "
                    "vocabulary for each token id; use distill for this one",
                    name_));
  }
  compared_.in_float.resize(1);
  compared_.in_placed.resize(1);
  loss_ = kind == Kind::kCausalLm
              ? CausalLm(*language_model_)
              : DistillTokens(*language_model_, model_->recipe().training.temperature.value_or(1));
  return {};
}

Result<double> Objective::WeightOf(const TrainingBatch& batch) const {
  if (!language_model_ || batch.calls.empty()) return static_cast<double>(batch.call_count());
  TARE_ASSIGN_OR_RETURN(const at::Tensor next, NextTokensOf(batch.given, *language_model_));
  return next.ne(kIgnoredLabel).sum().item<double>();
}

Status Objective::Teach(TrainingBatch& batch, gpu::Readback* readback) {
  if (batch.float_outputs) return {};
  const at::NoGradGuard no_gradients;
  const Graph& graph = teacher_->graph();
  TARE_ASSIGN_OR_RETURN(
      std::vector<at::Tensor> outputs,
      teacher_->RunWith(ToFeeds(graph, batch.calls), compared_.in_float, {.readback = readback}));
  batch.float_outputs = ToFloatSamples(graph, compared_.in_float, std::move(outputs));
  return {};
}

// Once, so that the loss means the same in every batch, however small.
Result<std::vector<double>> Objective::MeasureVariances(Batches& batches) {
  struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;
  };
  std::vector<Moments> moments(compared_.in_float.size());
  for (int64_t index = 0; index < batches.count(); ++index) {
    TARE_ASSIGN_OR_RETURN(const TrainingBatch whole, ReadBatch(*model_, batches, 0, index));
    if (whole.calls.empty()) continue;
    for (TrainingBatch& batch : SplitBatch(*model_, whole)) {
      TARE_RETURN_IF_ERROR(Teach(batch));
      for (size_t i = 0; i < moments.size(); ++i) {
        const at::Tensor values = batch.float_outputs.value()[i].to(at::kDouble);
        moments[i].count += static_cast<double>(values.numel());
        moments[i].sum += values.sum().item<double>();
        moments[i].squares += values.square().sum().item<double>();
      }
      batch = {};
    }
  }
  std::vector<double> variances;
  for (const Moments& own : moments) {
    const std::vector<double> all = model_->workers().Sum({own.count, own.sum, own.squares});
    const auto [count, sum, squares] = Moments{all[0], all[1], all[2]};
    // A tensor that hardly varies is measured against its size.
    constexpr double kLeastShare = 1e-4;
    const double variance =
        std::max(squares / count - std::pow(sum / count, 2), kLeastShare * squares / count);
    variances.push_back(variance > 0 ? variance : 1);
  }
  return variances;
}

Result<std::vector<at::Tensor>> Objective::RunModel(const TrainingBatch& batch,
                                                    const PassOptions& pass) {
  const Graph& graph = model_->graph();
  const int64_t steps = batch.calls.empty() ? 1 : batch.given.steps;
  const size_t count = compared_.in_placed.size();
  std::vector<ValueId> fetches = compared_.in_placed;
  // For their observers, or as the next states.
  if (pass.observing != Observing::kNothing || steps > 1) {
    for (const Port& output : graph.outputs) fetches.push_back(output.value);
  }
  std::vector<std::vector<at::Tensor>> compared(batch.calls.empty() ? 0 : count);
  std::vector<at::Tensor> outputs;
  for (int64_t step = 0; step < steps; ++step) {
    std::vector<at::Tensor> inputs = StepOfClips(batch.calls, step, steps);
    for (size_t i = 0; step > 0 && i < graph.states.size(); ++i)
      inputs[graph.states[i].input] = outputs[count + graph.states[i].output];
    // The scales must hold for a whole clip.
    PassOptions own = pass;
    if (step + 1 < steps) own.observing = Observing::kNothing;
    TARE_ASSIGN_OR_RETURN(outputs, model_->Run(inputs, fetches, own));
    for (size_t i = 0; i < compared.size(); ++i) compared[i].push_back(outputs[i]);
  }
  return JoinSteps(compared);
}

Result<at::Tensor> Objective::Score(TrainingBatch& batch, const PassOptions& pass) {
  TARE_ASSIGN_OR_RETURN(std::vector<at::Tensor> outputs, RunModel(batch, pass));
  if (batch.calls.empty()) return at::zeros({});
  outputs = ToFloatSamples(model_->graph(), compared_.in_placed, std::move(outputs));
  Status taught;
  const auto float_outputs = [&]() -> const std::vector<at::Tensor>& {
    taught = Teach(batch, pass.readback);
    return taught.ok() ? batch.float_outputs.value() : outputs;
  };
  TARE_ASSIGN_OR_RETURN(const at::Tensor loss, loss_({batch.given, outputs, float_outputs}));
  TARE_RETURN_IF_ERROR(taught);
  if (loss.defined() && loss.numel() == 1) return loss.reshape({});
  return InvalidArgument(fmt::format("the loss must be one number, but has {}; take their mean",
                                     loss.defined() ? loss.numel() : 0));
}

std::string Objective::ExplainNonFinite(TrainingBatch& batch) {
  if (!AllFinite(batch.given.targets)) return "a target is not finite; check the data";
  if (batch.float_outputs && !AllFinite(*batch.float_outputs)) {
    return "the float model's own output is not finite; check the data and its preprocessing";
  }
  const at::NoGradGuard no_gradients;
  const std::vector<bool> masks = FindMasks(model_->graph());
  const auto watcher = [&](ValueId id, const at::Tensor& tensor) {
    return masks[id] || AllFinite({tensor}) ? Status()
                                            : InvalidArgument(model_->graph().values[id].name);
  };
  const Status run = model_
                         ->Run(batch.calls, compared_.in_placed,
                               {Rounding::kAsSwitched, Observing::kNothing, {}, watcher})
                         .status();
  if (run.ok()) {
    return "the model's outputs are finite, so the loss itself overflowed; check it, or lower "
           "training.learning_rate";
  }
  return fmt::format("tensor '{}' is not finite; lower training.learning_rate", run.message());
}

Result<double> Objective::Evaluate(Batches& held_out) {
  const at::NoGradGuard no_gradients;
  double sum = 0;
  double weights = 0;
  for (int64_t index = 0; index < held_out.count(); ++index) {
    TARE_ASSIGN_OR_RETURN(const TrainingBatch whole, ReadBatch(*model_, held_out, 0, index));
    for (TrainingBatch& batch : SplitBatch(*model_, whole)) {
      TARE_ASSIGN_OR_RETURN(const double weight, WeightOf(batch));
      TARE_ASSIGN_OR_RETURN(const at::Tensor loss, Score(batch, {Rounding::kAll}));
      if (!std::isfinite(loss.item<double>())) {
        return InvalidArgument(fmt::format("batch {}: the loss is {}: {}", index,
                                           loss.item<double>(), ExplainNonFinite(batch)));
      }
      sum += weight * loss.item<double>();
      weights += weight;
      batch = {};
    }
  }
  const std::vector<double> all = model_->workers().Sum({sum, weights});
  if (all[1] == 0) return InvalidArgument("no token is left to predict; check the labels");
  return all[0] / all[1];
}

}  // namespace tare::qat
