#include "calib/api/model_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "calib/api/measure.h"
#include "calib/api/metric_command.h"
#include "calib/data/sampling.h"
#include "calib/data/generated.h"
#include "calib/verify/publish.h"
#include "calib/verify/tolerance.h"
#include "calib/ptq/calibration.h"
#include "calib/ptq/output_error.h"
#include "calib/sim/freeze.h"
#include "models/serialize/serialize.h"

namespace tare::cli {

Result<std::unique_ptr<ModelBuilder>> ModelBuilder::Open(const Options& options, const ModelFile& model,
                                                   const Recipe& recipe,
                                                   const Workplace& workplace) {
  std::unique_ptr<ModelBuilder> bench(new ModelBuilder(options, model, workplace));
  TARE_RETURN_IF_ERROR(bench->OpenSamples());
  bench->ChooseAmong(bench->data_.AllSamples(), recipe);
  if (!options.metric_command.empty() && workplace.workers->is_leader()) {
    TARE_RETURN_IF_ERROR(At("with the float model", bench->MeasureFloatMetric()));
  }
  return bench;
}

void ModelBuilder::ChooseAmong(std::span<const int64_t> samples, const Recipe& recipe) {
  chosen_ = ChooseSamples(std::ssize(samples), recipe.calibration.samples, recipe.seed);
  for (int64_t& index : chosen_) index = samples[index];
}

Status ModelBuilder::OpenSamples() {
  using Split = DataOptions::Split;
  if (!options_.eval_data.empty() && workplace_.workers->is_leader()) {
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

// As a .tare file, so that the user's program need read only one format.
Status ModelBuilder::MeasureFloatMetric() {
  TARE_ASSIGN_OR_RETURN(const Graph placed, Place(model_.graph, {.rules = {{.keep_float = true}}}));
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, MakeFile(placed));
  TARE_ASSIGN_OR_RETURN(float_metric_, RunMetric(options_.metric_command, file));
  return {};
}

std::vector<int64_t> ModelBuilder::MeasuredSamples(int64_t most) {
  return CalibrationData(MeasuredData(), eval_data_ ? eval_data_->AllSamples() : chosen_, "")
      .Select({.most = most});
}

Result<std::vector<MethodOutcome>> ModelBuilder::Calibrate(Prepared& model) {
  if (NeedsData(model.recipe())) {
    CalibrationData samples = CalibrationSamples();
    return tare::Calibrate(model, samples);
  }
  const Result<DimSizes> usual = is_generated() ? data_.sizes() : FindWorkingSizes(model_.graph);
  TARE_RETURN_IF_ERROR(CalibrateWithoutData(model, usual.ok() ? *usual : data_.sizes()));
  return std::vector<MethodOutcome>();
}

Result<std::vector<std::byte>> ModelBuilder::MakeFile(const Graph& calibrated) {
  Graph frozen = Freeze(calibrated);
  TARE_ASSIGN_OR_RETURN(frozen.default_sizes, ChooseDefaultSizes(model_.graph, data_.sizes()));
  if (std::ranges::count(FindInexact(frozen), true) > 0) {
    const int64_t per_call = data_.samples_per_call();
    const std::vector<int64_t> samples =
        CalibrationSamples().Select({.most = CountToleranceCalls(frozen) * per_call});
    TARE_RETURN_IF_ERROR(
        data_.ForEachBatch(samples, "measuring tolerances", [&](const Batch& batch, auto) {
          return WidenTolerances(frozen, batch.inputs, (std::ssize(samples) - 1) / per_call + 1);
        }));
  }
  return Publish(std::move(frozen));
}

Result<Outcome> ModelBuilder::Measure(std::span<const std::byte> file) {
  // Three engines run each sample, which for all of many large ones takes longer than calibrating.
  constexpr int64_t kMostValues = int64_t{1} << 23;
  constexpr int64_t kLeastSamples = 64;
  const Shape& input = model_.graph.values[model_.graph.inputs[0].value].shape;
  const int64_t values =
      std::max<int64_t>(ElementCount(input).Evaluate(data_.sizes()).value_or(1), 1);
  const int64_t most = eval_data_ ? INT64_MAX : std::max(kLeastSamples, kMostValues / values);
  TARE_ASSIGN_OR_RETURN(Outcome outcome, cli::Measure(file, model_, MeasuredData(),
                                                      MeasuredSamples(most), workplace_.device));
  outcome.calibration_samples = std::ssize(chosen_);
  outcome.generated = is_generated();
  // Noise has no class.
  if (outcome.generated) outcome.assessment.agreement.reset();
  outcome.held_out = eval_data_.has_value();
  return outcome;
}

Status ModelBuilder::AddMetric(std::span<const std::byte> file, Outcome& outcome) const {
  if (!float_metric_) return {};
  outcome.before.metric = float_metric_;
  TARE_ASSIGN_OR_RETURN(outcome.after.metric, RunMetric(options_.metric_command, file));
  return {};
}

Result<Score> ModelBuilder::ScoreOf(std::span<const std::byte> file, int64_t most_samples) {
  if (float_metric_) {
    TARE_ASSIGN_OR_RETURN(const double metric, RunMetric(options_.metric_command, file));
    return Score{"your metric", metric, float_metric_};
  }
  TARE_ASSIGN_OR_RETURN(const Graph frozen, Deserialize(file));
  TARE_ASSIGN_OR_RETURN(const Assessment found,
                        Compare(file, frozen, model_.graph, MeasuredData(),
                                MeasuredSamples(most_samples), workplace_.device));
  if (found.top1 && found.float_top1) {
    return Score{"top-1 accuracy", 100 * *found.top1, 100 * *found.float_top1, found.samples};
  }
  if (found.agreement && !is_generated()) {
    return Score{"agreement with float", 100 * *found.agreement, 100, found.samples};
  }
  double lowest = kMostDb;
  for (const Likeness& output : found.outputs) lowest = std::min(lowest, output.closeness.SqnrDb());
  return Score{"SQNR in dB", lowest, {}, found.samples};
}

Result<double> ModelBuilder::Drop(const search::Candidate& candidate) {
  TARE_ASSIGN_OR_RETURN(const Score score, ScoreOf(candidate.file));
  if (!score.of_float) return InvalidArgument(std::string(kDropNeedsAMeasure));
  // Without the last bits, so that 87.2 - 86.7 is within 0.5.
  constexpr double kUnit = 1e9;
  return std::round(Signed(*score.of_float - score.value) * kUnit) / kUnit + 0.0;
}

Result<search::Candidate> ModelBuilder::Build(const Recipe& recipe) {
  search::Candidate candidate;
  TARE_ASSIGN_OR_RETURN(candidate.model, Prepared::Create(model_.graph, recipe, {}, workplace_));
  TARE_RETURN_IF_ERROR(CheckRunsOnDevice(candidate.model->graph()));
  TARE_ASSIGN_OR_RETURN(candidate.methods, Calibrate(*candidate.model));
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, candidate.model->Calibrated());
  TARE_ASSIGN_OR_RETURN(candidate.file, MakeFile(calibrated));
  return candidate;
}

// The error of the outputs tells candidates apart on far fewer samples than accuracy does.
Result<double> ModelBuilder::Merit(search::Candidate& candidate) {
  if (float_metric_) {
    TARE_ASSIGN_OR_RETURN(const Score score, ScoreOf(candidate.file));
    return Signed(score.value);
  }
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, candidate.model->Calibrated());
  const double share = candidate.model->recipe().calibration.held_out;
  CalibrationData samples = CalibrationSamples();
  TARE_ASSIGN_OR_RETURN(
      const std::optional<double> error,
      MeasureOutputError(model_.graph, calibrated, samples, {.share = share, .held_out = share > 0},
                         workplace_.device));
  return -error.value_or(0);
}

}  // namespace tare::cli
