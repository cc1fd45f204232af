#include "calib/api/model_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "calib/api/measure.h"
#include "calib/api/metric_command.h"
#include "calib/api/steps.h"
#include "calib/ptq/output_error.h"
#include "calib/verify/publish.h"
#include "models/serialize/serialize.h"

namespace tare {

Result<std::unique_ptr<ModelBuilder>> ModelBuilder::Open(const JobOptions& options,
                                                         const ModelFile& model,
                                                         const Recipe& recipe,
                                                         const Workplace& workplace) {
  std::unique_ptr<ModelBuilder> builder(new ModelBuilder(options, model, workplace));
  TARE_RETURN_IF_ERROR(builder->OpenSamples(recipe));
  if (!options.metric_command.empty() && workplace.workers->is_leader()) {
    TARE_RETURN_IF_ERROR(At("with the float model", builder->MeasureFloatMetric()));
  }
  return builder;
}

void ModelBuilder::ChooseAmong(std::span<const int64_t> samples, const Recipe& recipe) {
  data_ = DrawCalibrationData(feeder_, samples, recipe, options_.data.path.string());
}

Status ModelBuilder::OpenSamples(const Recipe& recipe) {
  const auto open = [&](const std::filesystem::path& path,
                        DataOptions::Split split) -> Result<std::shared_ptr<Feeder>> {
    DataSource source = options_.data;
    source.path = path;
    TARE_ASSIGN_OR_RETURN(Feeder feeder,
                          OpenData(model_, source,
                                   {.split = split,
                                    .threads = options_.call.threads,
                                    .sorts_images_as_text = options_.resumes_old_run},
                                   workplace_.device));
    return std::make_shared<Feeder>(std::move(feeder));
  };
  if (is_generated()) {
    TARE_ASSIGN_OR_RETURN(data_, At(model_.name(), GenerateData(model_.graph)));
    return {};
  }
  if (!options_.eval_data.empty() && workplace_.workers->is_leader()) {
    TARE_ASSIGN_OR_RETURN(const auto feeder, open(options_.eval_data, DataOptions::Split::kTest));
    eval_data_.emplace(feeder, feeder->AllSamples(), options_.eval_data.string());
  }
  const auto& path = options_.data.path.empty() ? options_.eval_data : options_.data.path;
  TARE_ASSIGN_OR_RETURN(feeder_, open(path, DataOptions::Split::kTrain));
  ChooseAmong(feeder_->AllSamples(), recipe);
  return {};
}

// As a .tare file, so that the user's program need read only one format.
Status ModelBuilder::MeasureFloatMetric() {
  TARE_ASSIGN_OR_RETURN(const Graph placed, Place(model_.graph, {.rules = {{.keep_float = true}}}));
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, FileOf(placed));
  TARE_ASSIGN_OR_RETURN(float_metric_, RunMetric(options_.metric_command, file));
  return {};
}

Result<std::vector<std::byte>> ModelBuilder::FileOf(const Graph& calibrated) {
  TARE_ASSIGN_OR_RETURN(Graph frozen, FreezeAt(calibrated, model_.graph, data_->feeder().sizes()));
  return Publish(std::move(frozen));
}

Result<QuantizationOutcome> ModelBuilder::Measure(std::span<const std::byte> file) {
  // Three engines run each sample, which for all of many large ones takes longer than calibrating.
  constexpr int64_t kMostValues = int64_t{1} << 23;
  constexpr int64_t kLeastSamples = 64;
  const Shape& input = model_.graph.values[model_.graph.inputs[0].value].shape;
  const int64_t values =
      std::max<int64_t>(ElementCount(input).Evaluate(data_->feeder().sizes()).value_or(1), 1);
  const int64_t most = eval_data_ ? INT64_MAX : std::max(kLeastSamples, kMostValues / values);
  TARE_ASSIGN_OR_RETURN(QuantizationOutcome outcome,
                        tare::Measure(file, model_, MeasuredData().feeder(),
                                      MeasuredData().Select({.most = most}), workplace_.device));
  outcome.calibration_samples = std::ssize(data_->samples());
  outcome.generated = is_generated();
  // Noise has no class.
  if (outcome.generated) outcome.assessment.agreement.reset();
  outcome.held_out = eval_data_.has_value();
  return outcome;
}

Status ModelBuilder::AddMetric(std::span<const std::byte> file,
                               QuantizationOutcome& outcome) const {
  if (!float_metric_) return {};
  outcome.before.metric = float_metric_;
  TARE_ASSIGN_OR_RETURN(outcome.after.metric, RunMetric(options_.metric_command, file));
  return {};
}

Result<Accuracy> ModelBuilder::AccuracyOf(std::span<const std::byte> file, int64_t most_samples) {
  if (float_metric_) {
    TARE_ASSIGN_OR_RETURN(const double metric, RunMetric(options_.metric_command, file));
    return Accuracy{"your metric", metric, float_metric_};
  }
  TARE_ASSIGN_OR_RETURN(const Graph frozen, Deserialize(file));
  TARE_ASSIGN_OR_RETURN(
      const Assessment found,
      CompareWithFloat(file, frozen, model_.graph, MeasuredData().feeder(),
                       MeasuredData().Select({.most = most_samples}), workplace_.device));
  if (found.top1 && found.float_top1) {
    return Accuracy{"top-1 accuracy", 100 * *found.top1, 100 * *found.float_top1, found.samples};
  }
  if (found.agreement && !is_generated()) {
    return Accuracy{"agreement with float", 100 * *found.agreement, 100, found.samples};
  }
  double lowest = kMostDb;
  for (const Likeness& output : found.outputs) lowest = std::min(lowest, output.closeness.SqnrDb());
  return Accuracy{"SQNR in dB", lowest, {}, found.samples};
}

Result<double> ModelBuilder::Drop(const search::Candidate& candidate) {
  TARE_ASSIGN_OR_RETURN(const Accuracy score, AccuracyOf(candidate.file));
  if (!score.of_float) return InvalidArgument(std::string(kDropNeedsAMeasure));
  // Without the last bits, so that 87.2 - 86.7 is within 0.5.
  constexpr double kUnit = 1e9;
  return std::round(Signed(*score.of_float - score.value) * kUnit) / kUnit + 0.0;
}

Result<search::Candidate> ModelBuilder::Build(const Recipe& recipe) {
  search::Candidate candidate;
  TARE_ASSIGN_OR_RETURN(candidate.model, Prepared::Create(model_.graph, recipe,
                                                          options_.recipe.registry, workplace_));
  TARE_RETURN_IF_ERROR(CheckRunsOnDevice(candidate.model->graph()));
  TARE_ASSIGN_OR_RETURN(candidate.methods, CalibrateModel(*candidate.model, *data_));
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, candidate.model->Calibrated());
  TARE_ASSIGN_OR_RETURN(candidate.file, FileOf(calibrated));
  return candidate;
}

// The error of the outputs tells candidates apart on far fewer samples than accuracy does.
Result<double> ModelBuilder::Score(search::Candidate& candidate) {
  if (float_metric_) {
    TARE_ASSIGN_OR_RETURN(const Accuracy score, AccuracyOf(candidate.file));
    return Signed(score.value);
  }
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, candidate.model->Calibrated());
  const double share = candidate.model->recipe().calibration.held_out;
  TARE_ASSIGN_OR_RETURN(
      const std::optional<double> error,
      MeasureOutputError(model_.graph, calibrated, *data_, {.share = share, .held_out = share > 0},
                         workplace_.device));
  return -error.value_or(0);
}

}  // namespace tare
