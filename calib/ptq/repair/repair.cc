#include "calib/ptq/repair/repair.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "calib/base/messages.h"
#include "calib/ptq/calibration.h"
#include "calib/ptq/repair/planner.h"
#include "calib/scheme/recipe/recipe_file.h"
#include "calib/sim/freeze.h"
#include "calib/verify/assessment.h"
#include "calib/verify/default_sizes.h"
#include "models/quant/precision.h"
#include "models/serialize/serialize.h"

namespace tare::repair {
namespace {

// A measurement on few samples may flatter a model, so it must pass the floor by that much.
double MarginDb(const CalibrationData& data) {
  // Short clips of the very recordings that it was calibrated on show little of its drift.
  constexpr double kMarginOfStreams = 8;
  if (data.feeder().layout().has_streams()) return kMarginOfStreams;
  return std::min(1.5 + 25 / static_cast<double>(data.MeasuredSamples().size()), 4.0);
}

// What a round may change.
struct Changes {
  Remedies remedies;
  bool adds_compensation = false;
  bool drops_equalization = false;

  Recipe AppliedTo(Recipe recipe) const {
    if (adds_compensation) recipe.calibration.compensation = true;
    recipe.calibration.equalization &= !drops_equalization;
    return WithRemedies(std::move(recipe), remedies);
  }
};

struct Attempt {
  Changes changes;
  std::unique_ptr<Prepared> model;
  std::vector<MethodOutcome> methods;
  Assessment assessment;
  std::vector<Gauge> gauges;

  double db() const { return assessment.quality.db(); }
};

RepairOutcome::Layers ListRaised(const Graph& float_graph, std::span<const LayerPrecision> before,
                                 std::span<const LayerPrecision> after) {
  const auto fewest = [](const LayerPrecision& layer) {
    return std::ranges::min(layer.inputs, {}, &LayerPrecision::Input::own_bits).own_bits;
  };
  RepairOutcome::Layers raised;
  for (size_t i = 0; const Node* node : LayersOf(float_graph)) {
    const LayerPrecision& was = before[i];
    const LayerPrecision& is = after[i++];
    if (is.is_dynamic && !was.is_dynamic) {
      raised.dynamic.push_back(node->name);
    } else if (is.weight_bits > was.weight_bits ||
               (fewest(is) == kFloatBits && fewest(was) < kFloatBits)) {
      raised.in_float.push_back(node->name);
    } else if (fewest(is) != fewest(was) ||
               std::ranges::count(is.inputs, kMostBits, &LayerPrecision::Input::own_bits) >
                   std::ranges::count(was.inputs, kMostBits, &LayerPrecision::Input::own_bits)) {
      raised.int16_input.push_back(node->name);
    } else if (is.output_bits == kFloatBits && was.output_bits < kFloatBits) {
      raised.float_result.push_back(node->name);
    }
  }
  return raised;
}

class Repair {
 public:
  Repair(const Prepared& model, CalibrationData& data)
      : origin_(model),
        data_(data),
        asked_(model.recipe()),
        quick_(WithoutRefinement(asked_)),
        choices_(model.float_graph(), asked_),
        aim_db_(std::min(asked_.quality.floor_db() + MarginDb(data), kMostDb)) {}

  Result<Calibration> Run(std::unique_ptr<Prepared>& model) {
    TARE_ASSIGN_OR_RETURN(best_, Try(quick_, {}));
    std::optional<RepairOutcome> outcome;
    if (best_.db() < aim_db_) {
      outcome = {.cause = *best_.assessment.quality.Worst(), .is_relative = choices_.any()};
      TARE_RETURN_IF_ERROR(Improve(*outcome));
    }
    if (asked_.calibration.refines()) {
      TARE_ASSIGN_OR_RETURN(Attempt refined, Try(asked_, best_.changes));
      // Beside the user's own choices, the measure sees nothing of what those methods gain.
      if (choices_.any() || refined.db() >= std::min(best_.db(), asked_.quality.floor_db()))
        best_ = std::move(refined);
    }
    const Changes& changes = best_.changes;
    if (changes.remedies.empty() && !changes.adds_compensation && !changes.drops_equalization)
      outcome.reset();
    model = std::move(best_.model);
    return Calibration{std::move(best_.methods), std::move(outcome),
                       choices_.any() ? std::nullopt : std::optional(std::move(best_.assessment)),
                       std::move(best_.gauges)};
  }

 private:
  Status Improve(RepairOutcome& outcome) {
    TARE_ASSIGN_OR_RETURN(const Planner planner,
                          Planner::Create(origin_.float_graph(), quick_, choices_));
    TARE_RETURN_IF_ERROR(TryFreeRemedies());
    // The limit on decisions has a margin of its own, so a model that is near the aim stays int8.
    const double halfway_db = (asked_.quality.floor_db() + aim_db_) / 2;
    const bool is_near =
        std::ranges::all_of(best_.assessment.quality.checks, [&](const QualityCheck& check) {
          return check.db >=
                 (check.aspect == QualityCheck::Aspect::kDecisions ? halfway_db : aim_db_);
        });
    constexpr int kMostRounds = 10;
    constexpr int kMostIdleRounds = 3;
    for (int round = 0, idle = 0;
         !is_near && round < kMostRounds && idle < kMostIdleRounds && best_.db() < aim_db_;
         ++round) {
      const double before = best_.db();
      LogInfo("repairing: {}, which is {:.1f} dB", Describe(*best_.assessment.quality.Worst()),
              best_.db());
      // A little more each time, since what is left is what the sensitivity sees least.
      TARE_ASSIGN_OR_RETURN(Changes changes, Plan(planner, aim_db_ + 0.4 * (round + 1)));
      if (ToToml(changes.AppliedTo(quick_)) == ToToml(best_.model->recipe())) break;
      // Even a worse one has a sensitivity of its own, which shows why.
      TARE_ASSIGN_OR_RETURN(best_, Try(quick_, std::move(changes)));
      idle = best_.db() > before + 0.25 ? 0 : idle + 1;
    }
    for (const bool to_float : {false, true}) {
      if (best_.db() >= asked_.quality.floor_db()) break;
      Changes changes = best_.changes;
      TARE_ASSIGN_OR_RETURN(changes.remedies, planner.RaiseAll(changes.remedies, to_float));
      TARE_RETURN_IF_ERROR(KeepIfBetter(std::move(changes)));
    }
    TARE_ASSIGN_OR_RETURN(const Costs before, planner.CostsOf({}, sizes_));
    TARE_ASSIGN_OR_RETURN(const Costs after, planner.CostsOf(best_.changes.remedies, sizes_));
    outcome.adds_compensation =
        best_.changes.adds_compensation && asked_.calibration.compensation != true;
    outcome.drops_equalization = best_.changes.drops_equalization;
    outcome.raised = ListRaised(origin_.float_graph(), DescribeLayers(origin_.graph()),
                                DescribeLayers(best_.model->graph()));
    outcome.estimated_time = after.time / before.time;
    outcome.added_bytes = after.weight_bytes - before.weight_bytes;
    return {};
  }

  // They cost nothing on the device.
  Status TryFreeRemedies() {
    // So far below the floor, a few roundings drown what these change.
    constexpr double kFarDb = 10;
    const bool is_far = best_.db() < aim_db_ - kFarDb;
    // Equalization goes by an estimate, and can clip channels that are seldom large, which a few
    // samples may not show. So it must win clearly.
    if (!is_far && std::ranges::any_of(best_.model->graph().values, &Value::is_equalized))
      TARE_RETURN_IF_ERROR(KeepIfBetter({.drops_equalization = true}, /*least_gain_db=*/-0.5));
    // It would also undo errors that the user has chosen, and so stray from the reference.
    const bool has_chosen_errors = choices_.any() && (asked_.activations.bits != kMostBits ||
                                                      asked_.weights.bits || !asked_.rules.empty());
    if (best_.db() >= aim_db_ || has_chosen_errors || asked_.calibration.compensation == false)
      return {};
    return KeepIfBetter(
        {.adds_compensation = true, .drops_equalization = best_.changes.drops_equalization},
        is_far ? -kMostDb : 0.3);
  }

  Status KeepIfBetter(Changes changes, double least_gain_db = 1) {
    if (ToToml(changes.AppliedTo(quick_)) == ToToml(best_.model->recipe())) return {};
    TARE_ASSIGN_OR_RETURN(Attempt attempt, Try(quick_, std::move(changes)));
    if (attempt.db() > best_.db() + least_gain_db) best_ = std::move(attempt);
    return {};
  }

  Result<Attempt> Try(const Recipe& recipe, Changes changes) {
    Attempt attempt{std::move(changes)};
    TARE_ASSIGN_OR_RETURN(attempt.model, origin_.With(attempt.changes.AppliedTo(recipe)));
    TARE_ASSIGN_OR_RETURN(attempt.methods, Calibrate(*attempt.model, data_));
    TARE_ASSIGN_OR_RETURN(const Graph calibrated, attempt.model->Calibrated());
    const AssessOptions options{
        .kinds = asked_.quality.kinds, .device = origin_.device(), .gauges = &attempt.gauges};
    if (choices_.any()) {
      const auto [reference, open] = choices_.Separate(calibrated, attempt.model->Reference());
      TARE_ASSIGN_OR_RETURN(attempt.assessment, Assess(reference, open, {}, data_.feeder(),
                                                       data_.MeasuredSamples(), options));
    } else {
      // With the runtime too, so that the written file needs no second measurement.
      Graph frozen = Freeze(calibrated);
      TARE_ASSIGN_OR_RETURN(frozen.default_sizes,
                            ChooseDefaultSizes(origin_.float_graph(), data_.feeder().sizes()));
      TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> file, Serialize(frozen));
      TARE_ASSIGN_OR_RETURN(attempt.assessment,
                            Assess(origin_.float_graph(), frozen, file, data_.feeder(),
                                   data_.MeasuredSamples(), options));
    }
    for (QualityCheck& check : attempt.assessment.quality.checks) check.db = OfLeader(check.db);
    return attempt;
  }

  // All workers must decide alike, whatever their CPUs.
  double OfLeader(double own) const { return origin_.workers().Gather({own})[0][0]; }

  // Of the worst few checks below that level, each in units of the noise that it may have.
  Result<Sensitivity> MeasureFailing(double level_db) {
    constexpr size_t kMostChecks = 3;
    std::vector<QualityCheck> checks = best_.assessment.quality.WorstOfEachOutput();
    std::erase_if(checks, [&](const QualityCheck& check) { return check.db >= level_db; });
    std::ranges::stable_sort(checks, {}, &QualityCheck::db);
    checks.resize(std::min(checks.size(), kMostChecks));

    // Compensated weights have errors that cancel others, so the plain ones stand in for them.
    const bool is_compensated = best_.changes.adds_compensation;
    const Graph reference = best_.model->Reference();
    TARE_ASSIGN_OR_RETURN(const Graph calibrated,
                          is_compensated ? reference : best_.model->Calibrated());
    const Graph open = choices_.Separate(calibrated, reference).open;
    TARE_ASSIGN_OR_RETURN(Sensitivity found,
                          MeasureSensitivity({reference, open, origin_.device(), is_compensated},
                                             best_.gauges, checks, data_));
    // About what GPTQ leaves.
    constexpr double kCompensatedShare = 0.3;
    const std::vector<LayerPrecision> precisions = DescribeLayers(open);
    for (size_t c = 0; c < checks.size(); ++c) {
      std::vector<LayerNoise>& layers = found.checks[c];
      for (size_t i = 0; i < layers.size(); ++i) {
        layers[i].weights *= choices_.FixesWeights(i) ? 0 : is_compensated ? kCompensatedShare : 1;
      }
      ShareOfLeader(layers, origin_.workers());
      // A first-order estimate does not reach further than this.
      constexpr double kLongestStepDb = 15;
      ScaleTo(std::pow(10, std::min(level_db - checks[c].db, kLongestStepDb) / 10), precisions,
              layers);
    }
    return found;
  }

  Result<Changes> Plan(const Planner& planner, double level_db) {
    TARE_ASSIGN_OR_RETURN(Sensitivity sensitivity, MeasureFailing(level_db));
    sizes_ = sensitivity.sizes;
    Changes changes = best_.changes;
    TARE_ASSIGN_OR_RETURN(changes.remedies, planner.Extend(changes.remedies, sensitivity));
    return changes;
  }

  const Prepared& origin_;
  CalibrationData& data_;
  const Recipe asked_;
  // The slow methods run once, at the end.
  const Recipe quick_;
  const UserChoices choices_;
  const double aim_db_;
  Attempt best_;
  DimSizes sizes_;
};

}  // namespace

bool MayRepair(const Graph& float_graph, const Recipe& recipe) {
  const auto has_source_grid = [](const Node& node) { return node.source_grid.has_value(); };
  return recipe.quality.repairs() && !UserChoices(float_graph, recipe).all() &&
         std::ranges::none_of(float_graph.nodes, has_source_grid) &&
         float_graph.source_scales.empty();
}

Result<Calibration> CalibrateAndRepair(std::unique_ptr<Prepared>& model, CalibrationData& data) {
  if (MayRepair(model->float_graph(), model->recipe()) && !IsSimulateOnly(model->graph())) {
    return Repair(*model, data).Run(model);
  }
  TARE_ASSIGN_OR_RETURN(std::vector<MethodOutcome> methods, Calibrate(*model, data));
  return Calibration{std::move(methods)};
}

}  // namespace tare::repair
