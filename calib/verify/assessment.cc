#include "calib/verify/assessment.h"

#include <algorithm>
#include <utility>

#include "calib/data/label_checks.h"
#include "calib/data/scoring.h"
#include "models/graph/selection.h"
#include "models/quant/parts.h"

namespace tare {
namespace {

std::vector<ValueId> SeveralParts(const Graph& graph, const Port& output) {
  std::vector<ValueId> parts = PartsOf(graph, output.value);
  return parts != std::vector{output.value} ? parts : std::vector<ValueId>();
}

std::vector<Likeness> StartLikenesses(const Graph& graph) {
  const std::vector<bool> selected = FindSelected(graph);
  std::vector<Likeness> outputs;
  for (const Port& port : graph.outputs) {
    outputs.push_back(
        {port.name, !selected[port.value] && WinnerBehind(graph, port.value) != nullptr});
    for (const ValueId part : SeveralParts(graph, port)) {
      outputs.back().parts.push_back(
          {graph.values[part].name, WinnerBehind(graph, part) != nullptr});
    }
  }
  return outputs;
}

struct Results {
  std::vector<Array> outputs;
  std::vector<Array> parts;
};

}  // namespace

Graph WithParts(Graph graph) {
  for (size_t i = 0, count = graph.outputs.size(); i < count; ++i) {
    for (const ValueId part : SeveralParts(graph, graph.outputs[i]))
      graph.outputs.push_back({"", part});
  }
  return graph;
}

Result<Assessment> Assess(const Engines& engines, Feeder& feeder, std::span<const int64_t> indices,
                          const Graph& written) {
  Assessment result{.samples = std::ssize(indices),

                    .outputs = StartLikenesses(written)};
  const std::vector<bool> selected = FindSelected(written);
  Scoring scoring;
  int64_t agreeing = 0;
  int64_t float_correct = 0;
  int64_t correct = 0;

  const auto compare = [&](const Batch& batch) -> Status {
    const auto run = [&](Engine& engine) -> Result<Results> {
      TARE_ASSIGN_OR_RETURN(std::vector<Array> calls, engine.Run(batch.inputs));
      std::vector<Array> parts(calls.begin() + std::ssize(written.outputs), calls.end());
      calls.resize(written.outputs.size());
      return Results{feeder.Stack(std::move(calls), std::ssize(batch.samples)), std::move(parts)};
    };
    TARE_ASSIGN_OR_RETURN(const Results reference, run(engines.reference));
    TARE_ASSIGN_OR_RETURN(const Results simulated, run(engines.simulator));
    TARE_ASSIGN_OR_RETURN(const Results actual,
                          engines.runtime != nullptr ? run(*engines.runtime) : simulated);

    for (size_t i = 0, next = 0; i < actual.outputs.size(); ++i) {
      const std::vector<float>& values = actual.outputs[i].values;
      Likeness& likeness = result.outputs[i];
      result.values += std::ssize(values);
      result.mismatches += CountDifferences(simulated.outputs[i], actual.outputs[i]);
      for (Likeness& part : likeness.parts) {
        part.closeness.Add(reference.parts.at(next).values, simulated.parts[next].values);
        ++next;
      }
      if (!selected[written.outputs[i].value]) {
        likeness.closeness.Add(reference.outputs[i].values, values);
      } else if (!likeness.parts.empty()) {
        likeness.closeness = std::ranges::min(likeness.parts, {}, [](const Likeness& part) {
                               return part.closeness.SqnrDb();
                             }).closeness;
      }
    }

    scoring =
        Scoring::Of(written, actual.outputs, std::ssize(batch.samples), feeder.layout().has_labels);
    result.classes = scoring.classes;
    if (result.classes == 0) return {};
    const std::vector<int64_t> expected = scoring.Predict(reference.outputs[0]);
    const std::vector<int64_t> predicted = scoring.Predict(actual.outputs[0]);
    agreeing += CountEqual(predicted, expected);
    float_correct += CountEqual(batch.labels, expected);
    correct += CountEqual(batch.labels, predicted);
    if (feeder.layout().has_labels && result.label_problem.empty()) {
      result.label_problem =
          CheckLabels(batch.labels, batch.samples, result.classes, feeder.dataset()).message();
    }
    return {};
  };
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(indices, "checking", compare));

  // With other labels than 0 and 1, one number is that of a regression.
  if (scoring.threshold && feeder.layout().class_names.empty() && !result.label_problem.empty()) {
    result.classes = 0;
    result.label_problem.clear();
  }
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
