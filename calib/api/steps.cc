#include "calib/api/steps.h"

#include <algorithm>
#include <utility>

#include "calib/data/generated.h"
#include "calib/data/sampling.h"
#include "calib/ptq/calibration.h"
#include "calib/qat/trainer.h"
#include "calib/sim/freeze.h"
#include "calib/verify/default_sizes.h"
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

}  // namespace

Result<std::unique_ptr<Prepared>> PrepareModel(const Graph& float_graph, const Recipe& recipe,
                                               const Registry& registry,
                                               const std::filesystem::path& init,
                                               const Workplace& workplace) {
  if (init.empty()) return Prepared::Create(float_graph, recipe, registry, workplace);
  const std::string path = init.string();
  TARE_ASSIGN_OR_RETURN(const auto file, At(path, format::MappedFile::Open(path)));
  return At(path, Prepared::CreateFrom(file.bytes(), float_graph, recipe, registry, workplace));
}

void AdoptPreprocessing(const Prepared& prepared, ModelFile& file) {
  for (size_t i = 0; i < file.graph.inputs.size(); ++i) {
    file.graph.inputs[i].preprocessing = prepared.graph().inputs[i].preprocessing;
  }
}

CalibrationData DrawCalibrationData(std::shared_ptr<Feeder> feeder, std::span<const int64_t> among,
                                    const Recipe& recipe, std::string where) {
  std::vector<int64_t> chosen =
      ChooseSamples(std::ssize(among), recipe.calibration.samples, recipe.seed);
  for (int64_t& index : chosen) index = among[index];
  return {std::move(feeder), std::move(chosen), std::move(where)};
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

Result<std::vector<MethodOutcome>> CalibrateModel(Prepared& model, CalibrationData& data) {
  if (NeedsData(model.recipe())) return Calibrate(model, data);
  const Result<DimSizes> usual = FindWorkingSizes(model.float_graph());
  TARE_RETURN_IF_ERROR(CalibrateWithoutData(model, usual.ok() ? *usual : data.feeder().sizes()));
  return std::vector<MethodOutcome>();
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

}  // namespace tare
