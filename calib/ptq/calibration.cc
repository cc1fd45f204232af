#include "calib/ptq/calibration.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "calib/base/messages.h"
#include "calib/data/generated.h"
#include "calib/model/scales.h"
#include "calib/ptq/calibrator.h"
#include "calib/ptq/call_cost.h"
#include "calib/ptq/equalize/equalization.h"
#include "calib/ptq/refine/compensation.h"
#include "calib/ptq/refine/gptq.h"
#include "calib/ptq/refine/layer_weights.h"
#include "calib/ptq/refine/reconstruction.h"
#include "calib/ptq/refine/scale_search.h"
#include "calib/ptq/smoothing.h"
#include "calib/ptq/source_grids.h"
#include "calib/sim/feeds.h"
#include "calib/verify/assessment.h"
#include "calib/verify/default_sizes.h"
#include "models/quant/precision.h"
#include "models/quant/weight_blocks.h"

namespace tare {
namespace {

constexpr int64_t kFewSamples = 32;

class Pipeline {
 public:
  Pipeline(Prepared& model, CalibrationData& data)
      : model_(model),
        data_(data),
        recipe_(model.recipe().calibration),
        fitted_{.share = recipe_.held_out} {}

  Result<std::vector<MethodOutcome>> Run() {
    if (model_.has_grids()) {
      TARE_RETURN_IF_ERROR(Observe(model_, fitted_));
      return outcomes_;
    }
    // The methods would only move weights and scales that were fitted elsewhere.
    if (HasSourceGrids(model_.graph())) {
      TARE_RETURN_IF_ERROR(Observe(model_, fitted_));
      TARE_RETURN_IF_ERROR(NoteMovedGrids(model_));
      return outcomes_;
    }
    TARE_RETURN_IF_ERROR(Smooth());
    if (recipe_.equalization) TARE_RETURN_IF_ERROR(Equalize());
    TARE_RETURN_IF_ERROR(Observe(model_, fitted_));
    if (recipe_.bias_correction && !model_.recipe().dynamic.is_on()) {
      TARE_RETURN_IF_ERROR(JudgeBiasCorrection());
    }
    TARE_ASSIGN_OR_RETURN(const bool gives_way, ReconstructionGivesWay());
    if (gives_way) {
      LogInfo(
          "this model is too large for reconstruction to pay, so compensation takes its place; "
          "`tare train` gains more");
      TARE_RETURN_IF_ERROR(Refine("compensation", refine::Compensate));
      return outcomes_;
    }
    if (recipe_.scale_search) TARE_RETURN_IF_ERROR(Refine("scale_search", refine::SearchScales));
    if (recipe_.gptq == true) TARE_RETURN_IF_ERROR(Refine("gptq", refine::RoundWithGptq));
    const bool reconstructs = recipe_.reconstruction != CalibrationRecipe::Reconstruction::kOff;
    // It gives reconstruction a far better start, in a fraction of its time.
    const bool is_worth_it =
        reconstructs && FewestBits(model_.graph()) < kDeviceBits && !HasAttention(model_.graph());
    if (recipe_.compensation.value_or(is_worth_it))
      TARE_RETURN_IF_ERROR(Refine("compensation", refine::Compensate));
    if (reconstructs) TARE_RETURN_IF_ERROR(Refine("reconstruction", refine::Reconstruct));
    return outcomes_;
  }

 private:
  Result<bool> ReconstructionGivesWay() {
    if (recipe_.reconstruction == CalibrationRecipe::Reconstruction::kOff ||
        recipe_.reconstruction_steps || recipe_.compensation == false ||
        HasAttention(model_.graph()) || HasBlocks(model_.graph()))
      return false;
    TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(model_.float_graph(), data_));
    return refine::IsTooLargeToReconstruct(cost);
  }

  Result<std::map<ValueId, ChannelStatistics>> ObserveChannels(std::vector<ValueId> values,
                                                               int64_t samples,
                                                               const std::string& activity) {
    ChannelObserver observer(model_, std::move(values));
    TARE_RETURN_IF_ERROR(data_.ForEach(fitted_.AtMost(samples), activity, [&](const Batch& batch) {
      return At(data_.where(), observer.Observe(ToTensors(batch.inputs)));
    }));
    return observer.Finish();
  }

  Status Smooth() {
    const std::vector<ValueId> values = ValuesToSmooth(model_.graph());
    if (values.empty()) return {};
    TARE_ASSIGN_OR_RETURN(const auto statistics, ObserveChannels(values, kFewSamples, "smoothing"));
    return model_.Adopt(tare::Smooth(model_.graph(), statistics, recipe_.smoothing));
  }

  Status Equalize() {
    TARE_ASSIGN_OR_RETURN(const auto equalizer, equalize::Equalizer::Create(model_));
    if (equalizer.Values().empty()) return {};
    const bool is_judged = recipe_.held_out > 0;
    const auto equalize = [&](int64_t samples) -> Result<std::optional<Graph>> {
      TARE_ASSIGN_OR_RETURN(auto statistics,
                            ObserveChannels(equalizer.Values(), samples, "equalizing"));
      return equalizer.Equalize(std::move(statistics), is_judged);
    };
    // A few samples tell whether there is anything to gain.
    TARE_ASSIGN_OR_RETURN(std::optional<Graph> equalized, equalize(kFewSamples));
    if (!equalized) return {};
    // It takes many to find the channels that are seldom loud, and must not be made louder.
    constexpr double kMultiplyAdds = 3e11;
    TARE_ASSIGN_OR_RETURN(const CallCost cost, MeasureCall(model_.graph(), data_));
    TARE_ASSIGN_OR_RETURN(equalized, equalize(cost.CallsWithin(kMultiplyAdds, 128, 512)));
    if (!equalized) return {};
    TARE_ASSIGN_OR_RETURN(const Graph without, is_judged ? Sketch(model_.graph()) : Graph());
    TARE_ASSIGN_OR_RETURN(const Graph with, is_judged ? Sketch(*equalized) : Graph());
    TARE_ASSIGN_OR_RETURN(const bool kept, Judge("equalization", without, with));
    error_.reset();
    return kept ? model_.Adopt(*std::move(equalized)) : Status();
  }

  // A calibration on a few samples, beside the model.
  Result<Graph> Sketch(const Graph& placed) {
    constexpr int64_t kSamples = 128;
    TARE_ASSIGN_OR_RETURN(const std::unique_ptr<Prepared> sibling, model_.With(placed));
    TARE_RETURN_IF_ERROR(Observe(*sibling, fitted_.AtMost(kSamples)));
    return sibling->Calibrated();
  }

  Status Observe(Prepared& model, Selection samples) {
    Calibrator calibrator(model, data_.where());
    samples.shard = model.workers().shard();
    const auto observe = [&](const Batch& batch) {
      return calibrator.Observe(ToTensors(batch.inputs),
                                data_.feeder().FirstOfEachCall(batch.samples));
    };
    // Only its weights have grids.
    const bool is_dynamic = model.recipe().dynamic.is_on();
    TARE_RETURN_IF_ERROR(is_dynamic ? calibrator.Observe({})
                                    : data_.ForEach(samples, "calibrating", observe));
    return calibrator.Finish();
  }

  // Empty if no sample is held out.
  Result<std::optional<double>> HeldOutError(const Graph& calibrated) {
    const std::vector<int64_t> samples = data_.Select({recipe_.held_out, /*held_out=*/true});
    if (samples.empty()) return std::optional<double>();
    TARE_ASSIGN_OR_RETURN(
        const Assessment found,
        Assess(model_.float_graph(), calibrated, {}, data_.feeder(), samples,
               {.kinds = model_.recipe().quality.kinds, .device = model_.device()}));
    // All workers must decide alike.
    return std::optional(model_.workers().Gather({found.quality.noise()})[0][0]);
  }

  // Notes the outcome, and returns whether the second graph is to be kept.
  Result<bool> Judge(std::string method, const Graph& without, const Graph& with) {
    if (!error_) {
      TARE_ASSIGN_OR_RETURN(error_, HeldOutError(without));
    }
    TARE_ASSIGN_OR_RETURN(const std::optional<double> error, HeldOutError(with));
    const bool kept = !error || error < error_;
    outcomes_.push_back({std::move(method), error_, error, kept});
    if (kept) error_ = error;
    return kept;
  }

  Status JudgeBiasCorrection() {
    TARE_ASSIGN_OR_RETURN(const Graph corrected, model_.Calibrated());
    Graph plain = model_.Reference();
    if (recipe_.held_out > 0) TARE_RETURN_IF_ERROR(refine::FitGrids(plain));
    TARE_ASSIGN_OR_RETURN(const bool kept, Judge("bias_correction", plain, corrected));
    return kept ? Status() : model_.ContinueFrom(std::move(plain));
  }

  Status Refine(const std::string& name, Result<Graph> (*method)(Graph, const refine::Setting&)) {
    TARE_ASSIGN_OR_RETURN(const Graph before, model_.Calibrated());
    const Graph reference = model_.Reference();
    WorkerGroup& workers = model_.workers();
    const refine::Setting setting{reference, model_.recipe(), data_, fitted_, model_.device()};
    TARE_ASSIGN_OR_RETURN(Graph after, workers.is_leader()
                                           ? At("calibration." + name, method(before, setting))
                                           : before);
    if (!workers.is_solo()) after = refine::WithLayersOfLeader(std::move(after), workers);
    TARE_RETURN_IF_ERROR(SolveForMasters(after));
    TARE_ASSIGN_OR_RETURN(const bool kept, Judge(name, before, after));
    return kept ? model_.ContinueFrom(std::move(after)) : Status();
  }

  Prepared& model_;
  CalibrationData& data_;
  const CalibrationRecipe& recipe_;
  Selection fitted_;
  // Of the model as it is, once that has been measured.
  std::optional<double> error_;
  std::vector<MethodOutcome> outcomes_;
};

}  // namespace

Result<std::vector<MethodOutcome>> Calibrate(Prepared& model, CalibrationData& data) {
  CalibrationRecipe others = model.recipe().calibration;
  others.compensation = others.gptq = false;
  if (others.refines() && !model.workers().is_solo()) {
    return InvalidArgument(
        "scale_search and reconstruction run on one worker; calibrate without --workers, and "
        "give that file to `tare train` as --init");
  }
  if (NeedsData(model.recipe())) return Pipeline(model, data).Run();
  constexpr int64_t kCalls = 8;
  constexpr uint64_t kSeedsApart = 1 << 16;
  const Result<DimSizes> usual = FindWorkingSizes(model.float_graph());
  const DimSizes& sizes = usual.ok() ? *usual : data.feeder().sizes();
  TARE_ASSIGN_OR_RETURN(
      CalibrationData generated,
      CalibrationData::Of(model.graph(),
                          MakeGeneratedData(model.graph(), sizes, kCalls, kSeedsApart),
                          /*batch_size=*/1, "data"));
  return Pipeline(model, generated).Run();
}

bool NeedsData(const Recipe& recipe) {
  return !recipe.dynamic.is_on() || recipe.calibration.refines();
}

Recipe WithoutRefinement(Recipe recipe) {
  recipe.calibration.scale_search = false;
  recipe.calibration.gptq = false;
  if (recipe.calibration.compensation == true) recipe.calibration.compensation.reset();
  recipe.calibration.reconstruction = CalibrationRecipe::Reconstruction::kOff;
  return recipe;
}

}  // namespace tare
