#include "calib/report/assessment.h"

#include <utility>

namespace tare {

Result<Assessment> Assess(const Engines& engines, Feeder& feeder, std::span<const int64_t> indices,
                          std::span<const Port> outputs) {
  Assessment result{.samples = std::ssize(indices), .deviations = StartDeviations(outputs)};
  int64_t agreeing = 0;
  int64_t float_correct = 0;
  int64_t correct = 0;

  const auto compare = [&](const Batch& batch, std::span<const int64_t> taken) -> Status {
    const auto run = [&](Engine& engine) -> Result<std::vector<Array>> {
      TARE_ASSIGN_OR_RETURN(std::vector<Array> calls, engine.Run(batch.inputs));
      return feeder.Stack(std::move(calls), std::ssize(taken));
    };
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> reference, run(engines.reference));
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> simulated, run(engines.simulator));
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> actual,
                          engines.runtime != nullptr ? run(*engines.runtime) : simulated);

    result.closeness.resize(actual.size());
    for (size_t i = 0; i < actual.size(); ++i) {
      result.closeness[i].Add(reference[i].values, actual[i].values);
      result.values += std::ssize(actual[i].values);
      result.mismatches += result.deviations[i].Add(simulated[i].values, actual[i].values);
    }

    result.classes = CountClasses(actual, std::ssize(taken));
    if (result.classes == 0) return {};
    const std::vector<int64_t> expected = Predict(reference[0]);
    const std::vector<int64_t> predicted = Predict(actual[0]);
    agreeing += CountEqual(predicted, expected);
    float_correct += CountEqual(batch.labels, expected);
    correct += CountEqual(batch.labels, predicted);
    if (result.label_problem.empty()) {
      result.label_problem = CheckLabels(batch.labels, taken, result.classes).message();
    }
    return {};
  };
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(indices, "checking", compare));

  if (result.classes == 0) return result;
  const auto share = [&](int64_t count) {
    return static_cast<double>(count) / static_cast<double>(result.samples);
  };
  result.agreement = share(agreeing);
  if (feeder.layout().has_labels && result.label_problem.empty()) {
    result.float_top1 = share(float_correct);
    result.top1 = share(correct);
  }
  return result;
}

}  // namespace tare
