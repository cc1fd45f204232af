#include "calib/qat/trainer.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "calib/base/workers/agreement.h"
#include "calib/model/optimizer.h"
#include "calib/qat/checkpoint/checkpoint.h"
#include "calib/qat/checkpoint/migration.h"
#include "calib/qat/gradual_rounding.h"
#include "calib/qat/origin.h"
#include "calib/qat/oscillation.h"
#include "calib/qat/pace.h"
#include "calib/qat/read_ahead.h"
#include "calib/qat/setup.h"
#include "calib/sim/custom_gradient.h"
#include "models/quant/precision.h"

namespace tare::qat {
namespace {

// In a checkpoint's state.
constexpr std::string_view kNow = "now/";
constexpr std::string_view kBest = "best/";
constexpr const char* kBestEpoch = "best epoch";
constexpr const char* kLosses = "losses";
constexpr const char* kHeldOutLosses = "held-out losses";
constexpr const char* kMetrics = "scores of --metric-command";
constexpr double kNotScored = -std::numeric_limits<double>::infinity();

void Insert(State& state, std::string_view prefix, const State& part) {
  for (const auto& [name, tensor] : part) state[fmt::format("{}{}", prefix, name)] = tensor;
}

State Extract(const State& state, std::string_view prefix) {
  State part;
  for (const auto& [name, tensor] : state) {
    if (name.starts_with(prefix)) part[name.substr(prefix.size())] = tensor;
  }
  return part;
}

double Median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// What begins anew with each cycle.
struct Cycle {
  Cycle(Prepared& model, const std::vector<Trainable>& trainables)
      : optimizer(trainables, model.recipe().training,
                  std::min(FewestBits(model.graph()), kDeviceBits), HasAttention(model.graph())),
        freezer(model),
        gradual(model) {}

  Optimizer optimizer;
  OscillationFreezer freezer;
  GradualRounding gradual;
};

class Trainer {
 public:
  Trainer(Prepared& model, Batches& training, Batches& held_out, const TrainingOptions& options,
          const Supervision& supervision, Setup setup, Origin origin)
      : model_(model),
        recipe_(model.recipe().training),
        held_out_(held_out),
        options_(options),
        supervision_(supervision),
        is_adaptive_(setup.is_adaptive),
        timetable_(std::move(setup.timetable)),
        objective_(std::move(setup.objective)),
        trainables_(std::move(setup.trainables)),
        centered_(std::move(setup.centered)),
        cycle_(model, trainables_.learned()),
        origin_(std::move(origin)),
        losses_(timetable_.epochs() + 1),
        held_out_losses_(losses_.size()),
        metrics_(supervision.metric ? losses_.size() : 0),
        report_{.loss_name = objective_.name()},
        best_(trainables_.Save(/*with_observers=*/false)),
        reader_(model, training, timetable_.steps(), supervision.reads_on_any_thread) {}

  Result<TrainingReport> Run() {
    const Status status = RunSteps();
    TARE_RETURN_IF_ERROR(trainables_.Restore(best_));
    TARE_RETURN_IF_ERROR(status);
    report_.epochs = EpochsDone();
    report_.median_step_ms = Median(step_ms_);
    report_.initial_held_out_loss = held_out_losses_[0];
    report_.best_held_out_loss = held_out_losses_[report_.best_epoch];
    for (int64_t i = 0; supervision_.history != nullptr && i <= EpochsDone(); ++i) {
      EpochScores& scores = supervision_.history->emplace_back();
      scores.held_out_loss = held_out_losses_[i];
      if (i > 0) scores.loss = losses_[i];
      if (supervision_.metric) scores.metric = metrics_[i];
    }
    return report_;
  }

 private:
  Status RunSteps() {
    if (options_.resume) {
      TARE_RETURN_IF_ERROR(Resume());
      if (AwaitsScore()) {
        TARE_RETURN_IF_ERROR(ScoreEpoch().status());
        AdaptPace();
        TARE_RETURN_IF_ERROR(Save());
      }
    } else {
      TARE_RETURN_IF_ERROR(Evaluate());
      // When a worker dies, the others are ended without warning.
      if (!model_.workers().is_solo()) TARE_RETURN_IF_ERROR(Save());
    }
    AdaptPace();
    while (!IsDone() && !report_.stopped) {
      if (report_.steps > 0 && Place().step == 0) TARE_RETURN_IF_ERROR(BeginCycle());
      TrainingProgress progress{.steps_per_epoch = timetable_.steps_per_epoch()};
      const auto start = std::chrono::steady_clock::now();
      TARE_ASSIGN_OR_RETURN(progress.loss, At(fmt::format("step {}", report_.steps), Step()));
      step_ms_.push_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
              .count());
      losses_[EpochsDone() + 1] += progress.loss / static_cast<double>(StepsInEpoch());
      progress.steps = ++report_.steps;
      if (timetable_.EndsEpoch(report_.steps)) {
        TARE_ASSIGN_OR_RETURN(progress.held_out_loss, EndEpoch());
        AdaptPace();
      }
      progress.total_steps = report_.shortened ? report_.steps : timetable_.steps();
      const double stops = options_.on_step && !options_.on_step(progress) ? 1 : 0;
      report_.stopped = model_.workers().Sum({stops})[0] > 0 && !IsDone();
      if (progress.held_out_loss || report_.stopped) TARE_RETURN_IF_ERROR(Save());
    }
    return {};
  }

  void AdaptPace() {
    if (!is_adaptive_) return;
    const Pace pace = JudgePace(timetable_, std::span(losses_).first(EpochsDone() + 1),
                                std::span(held_out_losses_).first(EpochsDone() + 1));
    report_.shortened = pace.has_converged;
    if (!recipe_.learning_rate) report_.rate_share = pace.rate_share;
  }

  Status BeginCycle() {
    TARE_RETURN_IF_ERROR(trainables_.Restore(best_));
    TARE_RETURN_IF_ERROR(model_.Solve());
    cycle_ = Cycle(model_, trainables_.learned());
    if (centered_) centered_->Restart();
    return {};
  }

  // Of the next step.
  Timetable::Place Place() const { return timetable_.PlaceOf(report_.steps); }
  int64_t StepsInEpoch() const {
    const int64_t usual = timetable_.steps_per_epoch();
    return std::min(usual, timetable_.steps() - EpochsDone() * usual);
  }

  bool IsDone() const { return report_.steps == timetable_.steps() || report_.shortened; }
  int64_t EpochsDone() const { return timetable_.EpochsIn(report_.steps); }
  bool AwaitsScore() const { return supervision_.metric && metrics_[EpochsDone()] == kNotScored; }

  // Whether the next step is before that share of its cycle.
  bool IsBefore(double share) const {
    return static_cast<double>(Place().step) < share * static_cast<double>(Place().steps);
  }

  Observing Observers() const {
    if (IsBefore(recipe_.freeze_observers_at)) return Observing::kAll;
    return objective_.imitates_float() ? Observing::kNothing : Observing::kResults;
  }

  Result<at::Tensor> Forward(TrainingBatch& batch, gpu::Readback& readback) {
    const PassOptions pass{Rounding::kAsSwitched, Observers(), {}, {}, &readback};
    TARE_ASSIGN_OR_RETURN(at::Tensor quantized, objective_.Score(batch, pass));
    if (!recipe_.mixed) return quantized;
    TARE_ASSIGN_OR_RETURN(
        const at::Tensor in_float,
        objective_.Score(batch, {.rounding = Rounding::kOff, .readback = &readback}));
    return in_float.mul(1 - recipe_.mixed_lambda).add(quantized, recipe_.mixed_lambda);
  }

  // Adds that share of the gradients to the trainables', and has the readback add it to the loss.
  Status Differentiate(TrainingBatch& batch, double share, gpu::Readback& readback, double& total) {
    const at::AutoGradMode gradients(true);
    model_.executor().SetLiveBatchNorm(recipe_.batch_norm == TrainingRecipe::BatchNorm::kLive &&
                                       IsBefore(recipe_.freeze_batch_norm_at));
    cycle_.gradual.SetQuantizers(Hardening::IsOver(Place().step, Place().steps));
    const Result<at::Tensor> loss = Forward(batch, readback);
    cycle_.gradual.SetQuantizers(true);
    model_.executor().SetLiveBatchNorm(false);
    if (!loss.ok()) return loss.status();
    const auto read = [this, &batch, share, &total](std::span<const at::Tensor> fetched) {
      const auto value = fetched[0].item<double>();
      total += share * value;
      if (std::isfinite(value)) return Status();
      return InvalidArgument(
          fmt::format("the loss is {}: {}", value, objective_.ExplainNonFinite(batch)));
    };
    TARE_RETURN_IF_ERROR(readback.Add({loss->detach().to(at::kDouble)}, read));
    if (batch.calls.empty()) return {};
    if (!loss->requires_grad()) {
      return InvalidArgument(
          "the loss depends on no weight or learned scale, so nothing can train; calibrate "
          "instead");
    }
    sim::Differentiate(share == 1 ? *loss : loss->mul(share));
    batch.float_outputs.reset();
    return {};
  }

  // The host queues all of a step on a GPU, and waits for it once, at the end.
  Result<double> Step() {
    if (!timetable_.EndsEpoch(report_.steps)) TARE_RETURN_IF_ERROR(Settle());
    TARE_ASSIGN_OR_RETURN(TrainingBatch batch, reader_.Take(report_.steps));
    gpu::Readback readback(model_.device());
    double loss = 0;
    TARE_ASSIGN_OR_RETURN(const double own, objective_.WeightOf(batch));
    std::vector<TrainingBatch> parts = SplitBatch(model_, std::move(batch));
    for (TrainingBatch& part : parts) {
      TARE_ASSIGN_OR_RETURN(const double weight, objective_.WeightOf(part));
      TARE_RETURN_IF_ERROR(Differentiate(part, weight / std::max(own, 1.0), readback, loss));
    }
    const double weight = std::max(model_.workers().Sum({own})[0], 1.0);
    trainables_.Average(own / weight);
    model_.MarkChanged();
    if (centered_) centered_->BeforeStep(report_.steps);
    cycle_.optimizer.SetRateShare(report_.rate_share);
    TARE_RETURN_IF_ERROR(cycle_.optimizer.Step(Place().step, Place().steps, readback));
    if (centered_) {
      centered_->AfterStep();
    } else {
      cycle_.gradual.Update(Place().step + 1, Place().steps);
    }
    TARE_RETURN_IF_ERROR(model_.Solve(readback));
    reader_.FinishNext();
    TARE_RETURN_IF_ERROR(readback.Finish());
    if (centered_) centered_->CorrectBiases();
    return model_.workers().Sum({own * loss})[0] / weight;
  }

  // The rest of the last step, which needs the grids that it ended with.
  Status Settle() {
    TARE_RETURN_IF_ERROR(model_.Solve());
    const auto [step, steps] = timetable_.PlaceOf(report_.steps - 1);
    if (centered_) cycle_.gradual.Update(step + 1, steps);
    return cycle_.freezer.Update(step, steps);
  }

  Status Evaluate() {
    TARE_ASSIGN_OR_RETURN(held_out_losses_[EpochsDone()],
                          At("held-out data", objective_.Evaluate(held_out_)));
    if (!supervision_.metric) return {};
    TARE_ASSIGN_OR_RETURN(const double metric,
                          model_.workers().is_leader() ? supervision_.metric() : 0.0);
    metrics_[EpochsDone()] = model_.workers().Sum({metric})[0];
    return {};
  }

  Result<double> EndEpoch() {
    TARE_RETURN_IF_ERROR(Settle());
    if (centered_) centered_->CorrectBiases();
    model_.MarkChanged();
    // The user's metric may fail or be interrupted, which must not cost the epoch.
    if (supervision_.metric) {
      metrics_[EpochsDone()] = kNotScored;
      TARE_RETURN_IF_ERROR(Save());
    }
    return ScoreEpoch();
  }

  Result<double> ScoreEpoch() {
    TARE_RETURN_IF_ERROR(Evaluate());
    const int64_t epoch = EpochsDone();
    if (supervision_.metric ? metrics_[epoch] > metrics_[report_.best_epoch]
                            : held_out_losses_[epoch] < held_out_losses_[report_.best_epoch]) {
      report_.best_epoch = epoch;
      best_ = trainables_.Save(/*with_observers=*/false);
    }
    return held_out_losses_[epoch];
  }

  // Apart from the model: tensors that are changed in place.
  State OwnState() const {
    State state{{kBestEpoch, sim::ToTensor(std::vector{static_cast<double>(report_.best_epoch)})},
                {kLosses, sim::ToTensor(losses_)},
                {kHeldOutLosses, sim::ToTensor(held_out_losses_)}};
    if (supervision_.metric) state[kMetrics] = sim::ToTensor(metrics_);
    cycle_.optimizer.Expose(state);
    cycle_.freezer.Expose(state);
    cycle_.gradual.Expose(state);
    if (centered_) centered_->Expose(state);
    return state;
  }

  State WholeState(const State& best) const {
    State state = OwnState();
    Insert(state, kNow, trainables_.Save(Observers() != Observing::kNothing));
    Insert(state, kBest, best);
    for (auto& [name, tensor] : state) tensor = tensor.cpu();
    return state;
  }

  Status Save() {
    if (options_.checkpoint.empty() || !model_.workers().is_leader()) return {};
    return WriteCheckpoint({origin_, report_.steps, WholeState(best_), IsDone() && !AwaitsScore()},
                           options_.checkpoint);
  }

  Status Resume() {
    TARE_ASSIGN_OR_RETURN(Checkpoint checkpoint, ReadCheckpoint(options_.checkpoint, origin_));
    const std::string where = options_.checkpoint.string();
    if (checkpoint.needs_migration) {
      const State start = WholeState(trainables_.Save(/*with_observers=*/false));
      TARE_ASSIGN_OR_RETURN(checkpoint.state,
                            At(where, MigrateState(checkpoint.state, start, model_)));
    }
    const State own = OwnState();
    State best = Extract(checkpoint.state, kBest);
    TARE_RETURN_IF_ERROR(At(where, CopyState(checkpoint.state, own)));
    // Only to see that it fits.
    TARE_RETURN_IF_ERROR(At(where, trainables_.Restore(best)));
    TARE_RETURN_IF_ERROR(At(where, trainables_.Restore(Extract(checkpoint.state, kNow))));
    best_ = std::move(best);
    report_.steps = std::min(checkpoint.steps, timetable_.steps());
    report_.best_epoch =
        std::clamp<int64_t>(own.at(kBestEpoch).item<int64_t>(), 0, timetable_.epochs());
    losses_ = sim::ToVector<double>(own.at(kLosses));
    held_out_losses_ = sim::ToVector<double>(own.at(kHeldOutLosses));
    if (supervision_.metric) metrics_ = sim::ToVector<double>(own.at(kMetrics));
    return {};
  }

  Prepared& model_;
  const TrainingRecipe& recipe_;
  Batches& held_out_;
  const TrainingOptions& options_;
  const Supervision& supervision_;
  bool is_adaptive_;
  Timetable timetable_;
  Objective objective_;
  Trainables trainables_;
  std::optional<CenteredUpdates> centered_;
  Cycle cycle_;
  Origin origin_;
  // These three have an entry for the start, and for each epoch.
  std::vector<double> losses_;
  std::vector<double> held_out_losses_;
  std::vector<double> metrics_;
  TrainingReport report_;
  State best_;
  ReadAhead reader_;
  std::vector<double> step_ms_;
};

}  // namespace

Result<TrainingReport> Train(Prepared& model, Batches& training, Batches& held_out,
                             const TrainingOptions& options, const Supervision& supervision) {
  if (training.count() < 1 || held_out.count() < 1) {
    return InvalidArgument(
        fmt::format("there are {} batches to train on and {} held out; each needs at least one",
                    training.count(), held_out.count()));
  }
  if (options.resume && options.checkpoint.empty()) {
    return InvalidArgument("to resume, name the checkpoint");
  }
  TARE_RETURN_IF_ERROR(model.Solve());
  const Recipe recipe = RecipeOfRun(
      model.recipe(), options.resume ? ReadCheckpointOrigin(options.checkpoint) : std::nullopt);
  Origin origin;
  if (!options.checkpoint.empty()) {
    if (model.workers().is_leader()) {
      TARE_RETURN_IF_ERROR(CheckCheckpointPath(options.checkpoint, options.resume));
    }
    TARE_ASSIGN_OR_RETURN(origin, OriginOf(model, recipe, training, held_out));
    TARE_RETURN_IF_ERROR(CheckAllHave(model.workers(), "data", origin.data));
  }
  TARE_ASSIGN_OR_RETURN(Setup setup,
                        SetUp(model, recipe.training, options.loss, training, held_out));
  return Trainer(model, training, held_out, options, supervision, std::move(setup),
                 std::move(origin))
      .Run();
}

}  // namespace tare::qat
