#include "calib/api/job.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <utility>

#include "calib/qat/checkpoint/checkpoint.h"
#include "calib/api/recipe_options.h"
#include "calib/api/saved_recipe.h"
#include "calib/api/size_curve.h"
#include "calib/report/warnings.h"
#include "calib/api/model_builder.h"
#include "calib/data/compared.h"
#include "calib/report/explain/explain.h"
#include "calib/report/explain/first_fault.h"
#include "calib/data/training/training_data.h"
#include "calib/ptq/calibration.h"
#include "calib/qat/origin.h"
#include "calib/qat/trainer.h"
#include "calib/scheme/recipe/equalized.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "calib/base/progress.h"
#include "calib/base/messages.h"
#include "calib/base/workers/agreement.h"
#include "models/quant/precision.h"
#include "sdk/format/mapped_file.h"
#include "calib/base/memory.h"

namespace tare::cli {
namespace {

// In a checkpoint's origin. See Options::resumes_old_run.
constexpr std::string_view kNewRunMark = " (calibrated apart)";

// Each batch frees what the next needs again. Handing that back to the system costs a page
// fault for every 4 KB.
void KeepFreedMemory() {
  constexpr int kLargestFromHeap = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TRIM_THRESHOLD, INT32_MAX);
}

bool HasWeightsOf(int32_t bits, const Graph& graph) {
  return std::ranges::any_of(graph.values, [&](const Value& value) {
    return !value.channel_grids.empty() && BitsOf(value.channel_grids[0]) == bits;
  });
}

class FirstBatches : public Batches {
 public:
  // `mark` is added to the fingerprint.
  FirstBatches(Batches& all, int64_t most, std::string_view mark)
      : all_(all), most_(most), mark_(mark) {}

  int64_t count() const override { return std::min(all_.count(), most_); }
  Result<TensorBatch> Get(int64_t epoch, int64_t index) override { return all_.Get(epoch, index); }
  Result<std::string> Fingerprint() override {
    TARE_ASSIGN_OR_RETURN(const std::string fingerprint, all_.Fingerprint());
    return fingerprint + mark_;
  }

 private:
  Batches& all_;
  int64_t most_;
  std::string mark_;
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
      LogInfo("{}: loss {:.4g}, held out {:.4g}", epoch, losses_ / steps_, *progress.held_out_loss);
    }
    losses_ = steps_ = 0;
  }

 private:
  int64_t length_;
  bool prints_;
  std::optional<ProgressMeter> bar_;
  double losses_ = 0;
  double steps_ = 0;
};

}  // namespace

bool IsCheckpointOfOldRun(const std::filesystem::path& path) {
  const std::optional<Origin> origin = ReadCheckpointOrigin(path);
  return origin && origin->data.find(kNewRunMark) == std::string::npos;
}

Job::Job(Options options, ModelFile model, WorkerGroup& workers)
    : options_(std::move(options)), model_(std::move(model)), workers_(workers) {}

Job::~Job() = default;

Result<std::unique_ptr<Job>> Job::Open(const Options& options, WorkerGroup& workers) {
  TARE_ASSIGN_OR_RETURN(JobFiles files, workers.is_leader() ? JobFiles::Create(options) : JobFiles());
  if (options.searches_widths() && !workers.is_solo()) {
    return InvalidArgument("--max-size and --max-drop run on one worker; start it without mpirun");
  }
  TARE_ASSIGN_OR_RETURN(const Recipe recipe, ResolveRecipe(options));
  if (options.data.empty() && NeedsData(recipe)) {
    return InvalidArgument(recipe.dynamic.is_on()
                               ? "--data is required for scale_search, gptq and reconstruction"
                               : "--data is required, unless the recipe is dynamic");
  }
  TARE_ASSIGN_OR_RETURN(ModelFile model, OpenModel(options));
  if (model.is_tare()) {
    return InvalidArgument(options.model.string() +
                           ": this is a .tare file; pass the float model that it was made from "
                           "(`tare train` takes this one as --init)");
  }
  KeepFreedMemory();
  std::unique_ptr<Job> job(new Job(options, std::move(model), workers));
  job->files_ = std::move(files);
  TARE_ASSIGN_OR_RETURN(job->device_, ChooseDevice(options, workers));
  TARE_RETURN_IF_ERROR(job->Prepare(recipe));
  job->device_.Announce();
  return job;
}

Status Job::Prepare(const Recipe& recipe) {
  const std::string where = (options_.init.empty() ? options_.model : options_.init).string();
  const Workplace workplace{&workers_, device_.device};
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
  if (options_.searches_widths() && IsSimulateOnly(prepared_->graph())) {
    return InvalidArgument(
        "a simulate-only file holds float weights, so no width changes its size; search with a "
        "recipe that the device can run");
  }
  if (!options_.simulate_only) {
    TARE_RETURN_IF_ERROR(At(where, CheckRunsOnDevice(prepared_->graph())));
  }
  const int32_t asked = std::min(recipe.weights.bits.value_or(kDeviceBits),
                                 recipe.activations.bits.value_or(kDeviceBits));
  if (asked < kDeviceBits && FewestBits(prepared_->graph()) >= kDeviceBits) {
    LogWarning("no layer is narrowed, since the first and the last stay at 8 bits; a "
        "[[rule]] in a recipe can set theirs");
  }
  const auto& flagged = options_.recipe.weight_bits;
  if (flagged && !recipe.rules.empty() && !HasWeightsOf(*flagged, prepared_->graph())) {
    LogWarning("no layer gets --weight-bits {}: the recipe's rules win", *flagged);
  }
  if (options_.max_drop && options_.metric_command.empty() && !GivesScores(model_.graph)) {
    return InvalidArgument(std::string(kDropNeedsAMeasure));
  }
  if (recipe.dynamic.is_on() && prepared_->quantizers().empty()) {
    return InvalidArgument(
        where +
        ": a dynamic recipe quantizes matrix products and embeddings, and none is "
        "left to quantize; calibrate it on data, with another recipe");
  }
  TARE_ASSIGN_OR_RETURN(bench_, ModelBuilder::Open(options_, model_, recipe, workplace));
  if (workers_.is_solo()) return {};
  TARE_ASSIGN_OR_RETURN(const std::string fingerprint, qat::FingerprintOf(*prepared_));
  TARE_RETURN_IF_ERROR(CheckAllHave(workers_, "model", fingerprint));
  TARE_RETURN_IF_ERROR(CheckAllHave(workers_, "recipe", ToToml(recipe)));
  return CheckAllHave(workers_, "number of samples", std::to_string(bench_->data().layout().samples));
}

Status Job::Calibrate() {
  if (options_.searches_widths()) return Search();
  TARE_ASSIGN_OR_RETURN(methods_, bench_->Calibrate(*prepared_));
  return {};
}

Status Job::Search() {
  CalibrationData samples = bench_->CalibrationSamples();
  TARE_ASSIGN_OR_RETURN(
      search::Found found,
      search::SearchWidths(model_.graph, prepared_->recipe(),
                           {options_.max_size, options_.max_drop}, samples, *bench_));
  prepared_ = std::move(found.candidate.model);
  methods_ = std::move(found.candidate.methods);
  search_ = {.candidates = found.candidates_built,
             .drop = found.drop,
             .recipe = files_.recipe.value().path()};
  const Graph& graph = prepared_->graph();
  for (const Node& node : graph.nodes) {
    const std::span<const AffineParams> grids = WeightGridsOf(graph, node);
    if (!grids.empty() && !IsRescaling(node))
      search_->layers.push_back({node.name, BitsOf(grids[0])});
  }
  return {};
}

Result<double> Job::Merit() {
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, prepared_->Calibrated());
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, bench_->MakeFile(calibrated));
  TARE_ASSIGN_OR_RETURN(const Score score, bench_->ScoreOf(file));
  return bench_->Signed(score.value);
}

Result<TrainingOutcome> Job::Train(const TrainingPlan& plan) {
  if (!plan.checkpoint.empty() && workers_.is_leader()) {
    TARE_RETURN_IF_ERROR(CheckCheckpointPath(plan.checkpoint, options_.resume));
  }
  const Recipe& recipe = prepared_->recipe();
  // Reading a batch takes longer than a GPU's step, so it pays to keep the data in memory.
  const int64_t window_bytes =
      std::max(kWindowBytes, prepared_->device().is_cpu() ? 0 : AvailableHostMemory() / 4);
  TARE_ASSIGN_OR_RETURN(const TrainingData data,
                        OpenTrainingData(bench_->data(), options_.data, model_.graph, recipe,
                                         window_bytes, workers_.shard()));
  for (const std::string& note : data.notes) {
    LogNote("{}: {}", options_.data.string(), note);
  }
  if (!options_.resumes_old_run) bench_->ChooseAmong(data.training_samples, recipe);
  if (!prepared_->has_grids()) TARE_RETURN_IF_ERROR(Calibrate());
  // A step's largest tensors are past any threshold that KeepFreedMemory can set.
  mallopt(M_MMAP_MAX, 0);
  if (plan.on_start) plan.on_start();

  FirstBatches training(*data.training, plan.most_batches,
                        options_.resumes_old_run ? "" : kNewRunMark);
  EpochLog log(training.count(), plan.prints_epochs);
  const auto on_step = [&](const TrainingProgress& progress) {
    log.Add(progress);
    return !plan.should_stop || !plan.should_stop();
  };
  std::vector<EpochScores> history;
  qat::Supervision supervision{.history = &history};
  if (!options_.metric_command.empty()) supervision.merit = [this] { return Merit(); };
  const auto train = [&] {
    return qat::Train(*prepared_, training, *data.held_out,
                      {{}, plan.checkpoint, options_.resume, on_step}, supervision);
  };
  TARE_ASSIGN_OR_RETURN(TrainingReport report,
                        WithinMemory(recipe.training.batch_size, train));
  for (EpochScores& epoch : history) {
    if (epoch.merit) epoch.merit = bench_->Signed(*epoch.merit);
  }
  return TrainingOutcome{std::move(report), recipe.training.epochs,
                         std::ssize(data.training_samples), data.held_out_samples,
                         std::move(history)};
}

Result<ReportOutcome> Job::Explain(std::span<const std::byte> file) {
  ReportOutcome report{options_.model.filename().string()};
  CalibrationData samples = bench_->CalibrationSamples();
  TARE_ASSIGN_OR_RETURN(report.explanation, explain::Explain(*prepared_, samples));
  TARE_ASSIGN_OR_RETURN(report.curve, MeasureSizeCurve(*prepared_, file, *bench_));
  return report;
}

Result<Outcome> Job::Finish(std::optional<TrainingOutcome> training) {
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, prepared_->Calibrated());
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, bench_->MakeFile(calibrated));
  TARE_ASSIGN_OR_RETURN(Outcome outcome, bench_->Measure(file));
  outcome.output = options_.output;
  outcome.device = device_.name();
  outcome.init = options_.init;
  if (!options_.init.empty() || !NeedsData(prepared_->recipe())) outcome.calibration_samples = 0;
  outcome.methods = methods_;
  outcome.training = std::move(training);
  outcome.search = search_;
  if (files_.model) {
    TARE_RETURN_IF_ERROR(files_.model->Write(file));
    TARE_RETURN_IF_ERROR(files_.model->Commit());
  }
  if (files_.recipe) {
    const std::string toml = SavedRecipeText(prepared_->recipe());
    TARE_RETURN_IF_ERROR(files_.recipe->Write(std::as_bytes(std::span(toml))));
    TARE_RETURN_IF_ERROR(files_.recipe->Commit());
  }
  TARE_RETURN_IF_ERROR(
      At("the model is written, but not scored", bench_->AddMetric(file, outcome)));
  if (IsFarFromFloat(outcome)) {
    CalibrationData samples = bench_->CalibrationSamples();
    // The warning is worth more than an error, even without a layer.
    const auto fault = explain::FindFirstFault(*prepared_, samples);
    if (fault.ok()) outcome.fault = *fault;
  }
  if (files_.report) {
    TARE_ASSIGN_OR_RETURN(outcome.report,
                          At("the model is written, but not its report", Explain(file)));
  }
  return outcome;
}

}  // namespace tare::cli
