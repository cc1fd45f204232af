#include "calib/cli/job.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

#include "calib/card/memory.h"
#include "calib/checkpoint/checkpoint.h"
#include "calib/cli/measure.h"
#include "calib/cli/output.h"
#include "calib/cli/recipe_flags.h"
#include "calib/data/sampling.h"
#include "calib/engine/feeds.h"
#include "calib/engine/generated.h"
#include "calib/engine/publish.h"
#include "calib/engine/tolerance.h"
#include "calib/feed/training_data.h"
#include "calib/ptq/calibrator.h"
#include "calib/ptq/smoothing.h"
#include "calib/qat/origin.h"
#include "calib/qat/trainer.h"
#include "calib/recipe/recipe_file.h"
#include "calib/report/progress.h"
#include "calib/sim/freeze.h"
#include "calib/workers/agreement.h"
#include "models/quant/precision.h"
#include "sdk/format/mapped_file.h"

namespace tare::cli {
namespace {

// Each step frees what the next needs again. Handing that back to the system costs a page
// fault for every 4 KB.
void KeepFreedMemory() {
  constexpr int kLargestFromHeap = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
}

class FirstBatches : public Batches {
 public:
  FirstBatches(Batches& all, int64_t most) : all_(all), most_(most) {}

  int64_t count() const override { return std::min(all_.count(), most_); }
  Result<TensorBatch> Get(int64_t epoch, int64_t index) override { return all_.Get(epoch, index); }
  Result<std::string> Fingerprint() override { return all_.Fingerprint(); }

 private:
  Batches& all_;
  int64_t most_;
};

// A bar for each epoch, and then a line.
class EpochLog {
 public:
  EpochLog(int64_t steps_per_epoch, bool prints) : length_(steps_per_epoch), prints_(prints) {}

  void Add(const TrainingProgress& progress) {
    const int64_t earlier = (progress.steps - 1) % length_;
    const std::string epoch = fmt::format("epoch {}/{}", (progress.steps - 1) / length_ + 1,
                                          progress.total_steps / length_);
    if (!bar_) bar_.emplace(epoch, length_ - earlier);
    bar_->Advance(1);
    losses_ += progress.loss;
    ++steps_;
    if (!progress.held_out_loss) return;
    bar_.reset();
    if (prints_) {
      fmt::print(stderr, "{}: loss {:.4g}, held out {:.4g}\n", epoch, losses_ / steps_,
                 *progress.held_out_loss);
    }
    losses_ = steps_ = 0;
  }

 private:
  int64_t length_;
  bool prints_;
  std::optional<ProgressBar> bar_;
  double losses_ = 0;
  double steps_ = 0;
};

}  // namespace

Job::Job(Options options, ModelFile model, Team& team)
    : options_(std::move(options)), model_(std::move(model)), team_(team) {}

Job::~Job() = default;

Result<std::unique_ptr<Job>> Job::Open(const Options& options, Team& team) {
  std::optional<OutputFile> output;
  if (!options.output.empty() && team.is_leader()) {
    TARE_ASSIGN_OR_RETURN(output, CreateOutput(options, ResultKind::kTare));
  }
  TARE_ASSIGN_OR_RETURN(const Recipe recipe, ResolveRecipe(options));
  if (options.data.empty() && !recipe.dynamic.is_on()) {
    return InvalidArgument("--data is required, unless the recipe is dynamic");
  }
  TARE_ASSIGN_OR_RETURN(ModelFile model, OpenModel(options));
  if (model.is_tare()) {
    return InvalidArgument(options.model.string() +
                           ": this is a .tare file; pass the float model that it was made from "
                           "(`tare train` takes this one as --init)");
  }
  std::unique_ptr<Job> job(new Job(options, std::move(model), team));
  job->output_ = std::move(output);
  TARE_ASSIGN_OR_RETURN(job->device_, ChooseDevice(options, team));
  TARE_RETURN_IF_ERROR(job->Prepare(recipe));
  job->device_.Announce();
  return job;
}

Status Job::Prepare(const Recipe& recipe) {
  const std::string where = (options_.init.empty() ? options_.model : options_.init).string();
  const Workplace workplace{&team_, device_.device};
  if (options_.init.empty()) {
    TARE_ASSIGN_OR_RETURN(prepared_, Prepared::Create(model_.graph, recipe, {}, workplace));
  } else {
    TARE_ASSIGN_OR_RETURN(const auto file, At(where, format::MappedFile::Open(where)));
    TARE_ASSIGN_OR_RETURN(prepared_, At(where, Prepared::CreateFrom(file.bytes(), model_.graph,
                                                                    recipe, {}, workplace)));
    // With the preprocessing that the file has stored.
    for (size_t i = 0; i < model_.graph.inputs.size(); ++i) {
      model_.graph.inputs[i].preprocessing = prepared_->graph().inputs[i].preprocessing;
    }
  }
  if (!options_.simulate_only) {
    TARE_RETURN_IF_ERROR(At(where, CheckRunsOnDevice(prepared_->graph())));
  }
  const int32_t asked = std::min(recipe.weights.bits.value_or(kDeviceBits),
                                 recipe.activations.bits.value_or(kDeviceBits));
  if (asked < kDeviceBits && FewestBits(prepared_->graph()) >= kDeviceBits) {
    fmt::print(stderr,
               "warning: no layer is narrowed, since the first and the last stay at 8 bits; a "
               "[[rule]] in a recipe can set theirs\n");
  }
  if (recipe.dynamic.is_on() && prepared_->points().empty()) {
    return InvalidArgument(
        where +
        ": a dynamic recipe quantizes matrix products and embeddings, and none is "
        "left to quantize; calibrate it on data, with another recipe");
  }
  TARE_RETURN_IF_ERROR(OpenSamples());
  chosen_ = ChooseSamples(data_.layout().samples, recipe.calibration.samples, recipe.seed);
  if (team_.is_solo()) return {};
  TARE_ASSIGN_OR_RETURN(const std::string fingerprint, qat::FingerprintOf(*prepared_));
  TARE_RETURN_IF_ERROR(CheckAllHave(team_, "model", fingerprint));
  TARE_RETURN_IF_ERROR(CheckAllHave(team_, "recipe", ToToml(recipe)));
  return CheckAllHave(team_, "number of samples", std::to_string(data_.layout().samples));
}

std::vector<int64_t> Job::SomeChosen(int64_t most) const {
  std::vector<int64_t> samples = ChooseSamples(std::ssize(chosen_), most, /*seed=*/0);
  for (int64_t& sample : samples) sample = chosen_[sample];
  return samples;
}

Status Job::OpenSamples() {
  using Split = DataOptions::Split;
  if (!options_.eval_data.empty() && team_.is_leader()) {
    TARE_ASSIGN_OR_RETURN(eval_data_, OpenData(model_, options_.eval_data, Split::kTest, options_));
  }
  if (!options_.data.empty() || !options_.eval_data.empty()) {
    const auto& path = options_.data.empty() ? options_.eval_data : options_.data;
    TARE_ASSIGN_OR_RETURN(data_, OpenData(model_, path, Split::kTrain, options_));
    return {};
  }
  TARE_ASSIGN_OR_RETURN(const DimSizes sizes,
                        At(options_.model.string(), FindWorkingSizes(model_.graph)));
  TARE_ASSIGN_OR_RETURN(data_,
                        Feeder::Of(model_.graph, MakeGeneratedData(model_.graph, sizes), {}));
  return {};
}

Status Job::Calibrate() {
  if (prepared_->recipe().dynamic.is_on()) {
    const Result<DimSizes> usual = is_generated() ? data_.sizes() : FindWorkingSizes(model_.graph);
    return CalibrateWithoutData(*prepared_, usual.ok() ? *usual : data_.sizes());
  }
  if (Smoother smoother(*prepared_); smoother.is_needed()) {
    TARE_RETURN_IF_ERROR(data_.ForEachBatch(
        SomeChosen(Smoother::kSamples), "smoothing", [&](const Batch& batch, auto) {
          return At(options_.data.string(), smoother.Observe(ToTensors(batch.inputs)));
        }));
    TARE_RETURN_IF_ERROR(smoother.Finish());
  }
  Calibrator calibrator(*prepared_);
  const auto observe = [&](const Batch& batch, std::span<const int64_t> indices) {
    return calibrator.Observe(ToTensors(batch.inputs), data_.FirstOfEachCall(indices),
                              options_.data.string());
  };
  TARE_RETURN_IF_ERROR(data_.ForEachBatch(chosen_, "calibrating", observe, team_.shard()));
  return calibrator.Finish();
}

Result<TrainingOutcome> Job::Train(const TrainingPlan& plan) {
  if (!plan.checkpoint.empty() && team_.is_leader()) {
    TARE_RETURN_IF_ERROR(CheckCheckpointPath(plan.checkpoint, options_.resume));
  }
  const Recipe& recipe = prepared_->recipe();
  TARE_ASSIGN_OR_RETURN(
      const TrainingData data,
      OpenTrainingData(data_, options_.data, model_.graph, recipe, kWindowBytes, team_.shard()));
  for (const std::string& note : data.notes) {
    fmt::print(stderr, "note: {}: {}\n", options_.data.string(), note);
  }
  if (!prepared_->has_grids()) TARE_RETURN_IF_ERROR(Calibrate());

  KeepFreedMemory();
  FirstBatches training(*data.training, plan.most_batches);
  EpochLog log(training.count(), plan.prints_epochs);
  const auto on_step = [&](const TrainingProgress& progress) {
    log.Add(progress);
    return !plan.should_stop || !plan.should_stop();
  };
  const auto train = [&] {
    return qat::Train(*prepared_, training, *data.held_out,
                      {{}, plan.checkpoint, options_.resume, on_step});
  };
  TARE_ASSIGN_OR_RETURN(TrainingReport report,
                        card::WithinMemory(recipe.training.batch_size, train));
  return TrainingOutcome{std::move(report), recipe.training.epochs, data.training_samples,
                         data.held_out_samples};
}

Result<Outcome> Job::Finish() {
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, prepared_->Calibrated());
  Graph frozen = Freeze(calibrated);
  TARE_ASSIGN_OR_RETURN(frozen.default_sizes, ChooseDefaultSizes(model_.graph, data_.sizes()));
  if (std::ranges::count(FindInexact(frozen), true) > 0) {
    const int64_t per_call = data_.samples_per_call();
    const std::vector<int64_t> samples = SomeChosen(CountToleranceCalls(frozen) * per_call);
    TARE_RETURN_IF_ERROR(
        data_.ForEachBatch(samples, "measuring tolerances", [&](const Batch& batch, auto) {
          return WidenTolerances(frozen, batch.inputs, (std::ssize(samples) - 1) / per_call + 1);
        }));
  }
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, Publish(std::move(frozen)));

  TARE_ASSIGN_OR_RETURN(
      Outcome outcome,
      eval_data_ ? Measure(file, model_, *eval_data_, eval_data_->AllSamples(), device_.device)
                 : Measure(file, model_, data_, chosen_, device_.device));
  outcome.output = options_.output;
  outcome.device = device_.name();
  outcome.init = options_.init;
  const bool used_data = options_.init.empty() && !prepared_->recipe().dynamic.is_on();
  outcome.calibration_samples = used_data ? std::ssize(chosen_) : 0;
  outcome.generated = is_generated();
  // Noise has no class.
  if (outcome.generated) outcome.assessment.agreement.reset();
  outcome.held_out = eval_data_.has_value();
  if (output_) {
    TARE_RETURN_IF_ERROR(output_->Write(file));
    TARE_RETURN_IF_ERROR(output_->Commit());
  }
  return outcome;
}

}  // namespace tare::cli
