#include "calib/api/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "calib/data/generated.h"
#include "calib/data/outliers.h"
#include "calib/qat/trainer.h"
#include "calib/scheme/recipe/plan.h"
#include "calib/scheme/recipe/unsafe_layers.h"
#include "calib/sim/freeze.h"
#include "calib/verify/default_sizes.h"
#include "calib/verify/quality/judged.h"
#include "sdk/format/mapped_file.h"

namespace tare {
namespace {

class FirstBatches : public Batches {
 public:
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

void Draw(const Graph& float_graph, const Recipe& recipe, CalibrationData& data) {
  data.Draw(recipe.calibration.samples, recipe.seed, recipe.calibration.held_out,
            /*sets_aside=*/repair::MayRepair(float_graph, recipe));
}

}  // namespace

Result<std::unique_ptr<Prepared>> PrepareModel(const Graph& float_graph, const Recipe& recipe,
                                               const Registry& registry,
                                               const std::filesystem::path& init,
                                               const Workplace& workplace) {
  TARE_RETURN_IF_ERROR(CheckOutputKinds(float_graph, recipe.quality.kinds));
  if (init.empty()) return Prepared::Create(float_graph, recipe, registry, workplace);
  const std::string path = init.string();
  TARE_ASSIGN_OR_RETURN(const auto file, At(path, format::MappedFile::Open(path)));
  return At(path, Prepared::CreateFrom(file.bytes(), float_graph, recipe, registry, workplace));
}

void AdoptPreprocessing(const Prepared& prepared, ModelFile& file) {
  for (size_t i = 0; i < file.graph.inputs.size(); ++i) {
    file.graph.inputs[i].preprocessing = prepared.graph().inputs[i].preprocessing;
    file.graph.inputs[i].framing = prepared.graph().inputs[i].framing;
  }
}

Status DrawCalibrationData(const Graph& float_graph, const Recipe& recipe, CalibrationData& data) {
  Draw(float_graph, recipe, data);
  return recipe.calibration.keep_outliers == true ? Status() : DropOutliers(float_graph, data);
}

std::vector<int64_t> LeftOutByCalibration(const Graph& float_graph, const Recipe& recipe,
                                          CalibrationData data) {
  const std::vector<int64_t> all = data.samples();
  Draw(float_graph, recipe, data);
  // The other steps lie between those that it used.
  if (data.feeder().layout().has_streams()) return data.unseen();
  std::vector<int64_t> fitted;
  std::ranges::set_difference(data.samples(), data.unseen(), std::back_inserter(fitted));
  std::vector<int64_t> left_out;
  std::ranges::set_difference(all, fitted, std::back_inserter(left_out));
  return left_out;
}

void AllowForNoData(const Graph& float_graph, Recipe& recipe) {
  if (!recipe.quality.repairs()) return;
  const std::vector<std::string> names = KeepUnsafeLayersInFloat(float_graph, recipe);
  if (names.empty()) return;
  LogNote(
      "without data, Tare keeps {} in float, such as '{}', whose input may span more than 8 bits; "
      "with --data it measures that",
      FormatCount(std::ssize(names), "layer"), names[0]);
}

Result<CalibrationData> GenerateData(const Graph& float_graph) {
  constexpr int64_t kCalls = 4;
  // Far from those of a self-test and of smoothing.
  constexpr uint64_t kSeedsApart = uint64_t{1} << 32;
  TARE_ASSIGN_OR_RETURN(const DimSizes sizes, FindWorkingSizes(float_graph));
  return CalibrationData::Of(float_graph,
                             MakeGeneratedData(float_graph, sizes, kCalls, kSeedsApart),
                             /*batch_size=*/0, "generated inputs");
}

Status CheckQuality(const Assessment& found, const Recipe& asked, bool is_tares_choice) {
  const Quality& quality = found.quality;
  // A classifier that is sure of its mistakes is far from float, but may still be right more often.
  constexpr double kLeastLead = 0.1;
  const bool beats_chance =
      found.agreement && *found.agreement > 1 / static_cast<double>(found.classes) + kLeastLead;
  const double floor = asked.quality.floor_db();
  const bool fails = is_tares_choice
                         ? quality.db() < floor
                         : floor > 0 && !beats_chance && quality.IsNoBetterThanConstant();
  if (!fails) return {};
  const QualityCheck& worst = *quality.Worst();
  const std::string cause = fmt::format("in output '{}', {}, which is {:.1f} dB", worst.output,
                                        Describe(worst), worst.db);
  return {StatusCode::kSelfTestFailed,
          is_tares_choice
              ? fmt::format("no precision meets the quality floor of {:g} dB, so nothing was "
                            "written: at best, {}. Check the data, lower --floor, or leave the "
                            "output out with --output-kind NAME=ignored",
                            floor, cause)
              : fmt::format("the model is no better than a constant, so nothing was "
                            "written: {}. Use more bits, or leave "
                            "the precision to Tare; --floor 0 writes it as it is",
                            cause)};
}

Result<TrainingReport> TrainModel(Prepared& model, Batches& training, Batches& held_out,
                                  const TrainingOptions& options,
                                  const qat::Supervision& supervision, std::string_view mark) {
  FirstBatches first(training, options.most_steps_per_epoch, mark);
  if (options.on_start) options.on_start();
  Result<TrainingReport> report = qat::Train(model, first, held_out, options, supervision);
  if (options.on_end) options.on_end();
  return report;
}

Result<Graph> FreezeAt(const Graph& calibrated, const Graph& float_graph, const DimSizes& sizes) {
  Graph frozen = Freeze(calibrated);
  TARE_ASSIGN_OR_RETURN(frozen.default_sizes, ChooseDefaultSizes(float_graph, sizes));
  return frozen;
}

Result<Graph> FreezeInFloat(const Graph& float_graph, const DimSizes& sizes) {
  TARE_ASSIGN_OR_RETURN(const Graph placed, Place(float_graph, {.rules = {{.keep_float = true}}}));
  return FreezeAt(placed, float_graph, sizes);
}

}  // namespace tare
