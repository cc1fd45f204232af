#include "calib/verify/assessment.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>

#include "calib/data/label_checks.h"
#include "calib/data/scoring.h"
#include "calib/sim/feeds.h"
#include "calib/verify/quality/judged.h"
#include "calib/verify/quality/meter.h"
#include "models/graph/selection.h"
#include "models/graph/states.h"
#include "models/quant/parts.h"
#include "models/quant/precision.h"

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

std::vector<ValueId> ValuesAfterSelection(const Graph& graph) {
  std::vector<ValueId> values;
  for (const JudgedTensor& tensor : FindJudgedTensors(graph)) {
    if (tensor.follows_selection) values.push_back(tensor.value);
  }
  return values;
}

// If a judged tensor follows a selection: the integers and booleans that are made of real numbers.
// Given the float model's, another model selects alike.
std::vector<ValueId> DecisionsOf(const Graph& graph) {
  std::vector<ValueId> decisions;
  if (ValuesAfterSelection(graph).empty()) return decisions;
  const auto holds_integers = [&](ValueId id) { return graph.values[id].holds_integers(); };
  for (const Node& node : graph.nodes) {
    if (ReadsOnlyShape(node.op) || std::ranges::all_of(node.inputs, holds_integers)) continue;
    std::ranges::copy_if(OutputsOf(node), std::back_inserter(decisions), holds_integers);
  }
  return decisions;
}

// The parts of the outputs, the decisions, and then the judged tensors become further outputs.
Graph WithInnerOutputs(Graph graph) {
  const std::vector<ValueId> judged = JudgedValues(graph);
  for (size_t i = 0, count = graph.outputs.size(); i < count; ++i) {
    for (const ValueId part : SeveralParts(graph, graph.outputs[i]))
      graph.outputs.push_back({"", part});
  }
  for (const ValueId value : DecisionsOf(graph)) graph.outputs.push_back({"", value});
  for (const ValueId value : judged) graph.outputs.push_back({"", value});
  return graph;
}

class Assessor {
 public:
  Assessor(const Graph& reference, const Graph& graph, Engine* runtime, Feeder& feeder,
           const AssessOptions& options)
      : graph_(graph),
        feeder_(feeder),
        options_(options),
        reference_(MakeTorchEngine(WithInnerOutputs(reference), options.device)),
        simulator_(MakeTorchEngine(WithInnerOutputs(graph), options.device)),
        decisions_(DecisionsOf(graph)),
        after_selection_(ValuesAfterSelection(graph)),
        runtime_(runtime),
        selected_(FindSelected(graph)),
        judged_count_(JudgedValues(graph).size()),
        meter_(reference, feeder.layout().has_streams() ? IgnoringStates(reference, options.kinds)
                                                        : options.kinds),
        result_{.outputs = StartLikenesses(graph)} {
    if (!feeder.layout().has_streams()) return;
    // The feeder has the float model's states.
    if (reference.purpose != Purpose::kReference) reference_states_ = Simulating(reference);
    // Each step of the simulator is then checked against the runtime's, so the loop is its own too.
    own_states_ = runtime == nullptr
                      ? Simulating(graph)
                      : feeder.MakeRecorder(graph, std::bind_front(&Engine::Run, runtime),
                                            StateRecorder::Start::kWithEachStream);
  }

  Status Add(Batch batch) {
    if (reference_states_) {
      TARE_ASSIGN_OR_RETURN(batch.inputs, reference_states_->Rerun(batch));
    }
    TARE_ASSIGN_OR_RETURN(const Results reference, Run(*reference_, batch));
    if (own_states_) {
      TARE_ASSIGN_OR_RETURN(batch.inputs, own_states_->Rerun(batch));
    }
    TARE_ASSIGN_OR_RETURN(Results simulated, Run(*simulator_, batch));
    const auto wanted = std::span(reference.inner).last(judged_count_);
    const auto judged = std::span(simulated.inner).last(judged_count_);
    if (!after_selection_.empty()) TARE_RETURN_IF_ERROR(SelectAlike(batch, reference, judged));
    TARE_ASSIGN_OR_RETURN(const Results actual,
                          runtime_ != nullptr ? Run(*runtime_, batch) : Results{simulated.outputs});
    result_.samples += std::ssize(batch.samples);
    meter_.Add(ToTensors(wanted), ToTensors(judged), batch.samples);
    Compare(reference, simulated, actual);
    CountPredictions(batch, reference.outputs, actual.outputs);
    return {};
  }

  Assessment Finish() && {
    std::vector<Likeness> results;
    for (const size_t i : FindResults(graph_)) results.push_back(std::move(result_.outputs[i]));
    result_.outputs = std::move(results);
    result_.quality = meter_.Finish();
    for (Quality::Sample& sample : result_.quality.worst_samples)
      sample.source = feeder_.dataset().SourceOf(sample.index);
    if (options_.gauges != nullptr) *options_.gauges = meter_.gauges();
    const DataLayout& layout = feeder_.layout();
    // With other labels than 0 and 1, one number is that of a regression.
    const bool is_regression =
        scoring_.threshold && layout.class_names.empty() && !result_.label_problem.empty();
    if (is_regression) result_.label_problem.clear();
    const bool has_classes =
        layout.has_labels ||
        std::ranges::count(result_.quality.checks, OutputKind::kClasses, &QualityCheck::kind) > 0;
    result_.classes = has_classes && !is_regression ? scoring_.classes : 0;
    if (result_.classes == 0) return std::move(result_);

    const auto share = [&](int64_t count) {
      return static_cast<double>(count) / static_cast<double>(result_.samples);
    };
    result_.agreement = share(agreeing_);
    if (layout.has_labels && result_.label_problem.empty()) {
      result_.float_top1 = share(float_correct_);
      result_.top1 = share(correct_);
    }
    return std::move(result_);
  }

 private:
  struct Results {
    std::vector<Array> outputs;
    std::vector<Array> inner;
  };

  StateRecorder Simulating(const Graph& graph) const {
    const std::shared_ptr<Engine> engine = MakeTorchEngine(graph, options_.device);
    return feeder_.MakeRecorder(graph, std::bind_front(&Engine::Run, engine),
                                StateRecorder::Start::kWithEachClip);
  }

  Result<Results> Run(Engine& engine, const Batch& batch) const {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> calls, engine.Run(batch.inputs));
    std::vector<Array> inner(std::make_move_iterator(calls.begin() + std::ssize(graph_.outputs)),
                             std::make_move_iterator(calls.end()));
    calls.resize(graph_.outputs.size());
    return Results{feeder_.Stack(std::move(calls), std::ssize(batch.samples)), std::move(inner)};
  }

  // Replaces the judged tensors that follow a selection.
  Status SelectAlike(const Batch& batch, const Results& reference, std::span<Array> judged) {
    if (!selecting_alike_) selecting_alike_.emplace(graph_, options_.device);
    sim::Executor::Feeds feeds = ToFeeds(graph_, batch.inputs);
    const std::vector<at::Tensor> decided =
        ToTensors(std::span(reference.inner).last(decisions_.size() + judged.size()));
    for (size_t i = 0; i < decisions_.size(); ++i) feeds[decisions_[i]] = decided[i];
    TARE_ASSIGN_OR_RETURN(
        const std::vector<at::Tensor> results,
        selecting_alike_->RunWith(feeds, after_selection_, {.follows_count = true}));
    std::ranges::move(ToArrays(results), judged.last(results.size()).begin());
    return {};
  }

  void Compare(const Results& reference, const Results& simulated, const Results& actual) {
    for (size_t i = 0, next = 0; i < actual.outputs.size(); ++i) {
      const std::vector<float>& values = actual.outputs[i].values;
      Likeness& likeness = result_.outputs[i];
      result_.values += std::ssize(values);
      result_.mismatches += CountDifferences(simulated.outputs[i], actual.outputs[i]);
      for (Likeness& part : likeness.parts) {
        part.closeness.Add(reference.inner.at(next).values, simulated.inner[next].values);
        ++next;
      }
      if (!selected_[graph_.outputs[i].value]) {
        likeness.closeness.Add(reference.outputs[i].values, values);
      } else if (!likeness.parts.empty()) {
        likeness.closeness = std::ranges::min(likeness.parts, {}, [](const Likeness& part) {
                               return part.closeness.SqnrDb();
                             }).closeness;
      }
    }
  }

  void CountPredictions(const Batch& batch, std::span<const Array> wanted,
                        std::span<const Array> actual) {
    const bool has_labels = feeder_.layout().has_labels;
    scoring_ = Scoring::Of(graph_, actual, std::ssize(batch.samples), has_labels);
    if (scoring_.classes == 0) return;
    const std::vector<int64_t> expected = scoring_.Predict(wanted[scoring_.output]);
    const std::vector<int64_t> predicted = scoring_.Predict(actual[scoring_.output]);
    agreeing_ += CountEqual(predicted, expected);
    float_correct_ += CountEqual(batch.labels, expected);
    correct_ += CountEqual(batch.labels, predicted);
    if (has_labels && result_.label_problem.empty()) {
      result_.label_problem =
          CheckLabels(batch.labels, batch.samples, scoring_.classes, feeder_.dataset()).message();
    }
  }

  const Graph& graph_;
  Feeder& feeder_;
  const AssessOptions& options_;
  std::unique_ptr<Engine> reference_;
  std::unique_ptr<Engine> simulator_;
  std::vector<ValueId> decisions_;
  std::vector<ValueId> after_selection_;
  std::optional<sim::Executor> selecting_alike_;
  Engine* runtime_;
  std::optional<StateRecorder> reference_states_;
  std::optional<StateRecorder> own_states_;
  std::vector<bool> selected_;
  size_t judged_count_;
  QualityMeter meter_;
  Scoring scoring_;
  int64_t agreeing_ = 0;
  int64_t float_correct_ = 0;
  int64_t correct_ = 0;
  Assessment result_;
};

}  // namespace

Result<Assessment> Assess(const Graph& reference, const Graph& graph,
                          std::span<const std::byte> file, Feeder& feeder,
                          std::span<const int64_t> indices, const AssessOptions& options) {
  std::unique_ptr<Engine> runtime;
  if (!file.empty() && !IsSimulateOnly(graph)) {
    // One thread: a second pool would fight LibTorch's, whose threads spin.
    TARE_ASSIGN_OR_RETURN(runtime, MakeRuntimeEngine(file, graph, /*threads=*/1));
  }
  Assessor assessor(reference, graph, runtime.get(), feeder, options);
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(
      indices, "checking", [&](const Batch& batch) { return assessor.Add(batch); }));
  Assessment assessment = std::move(assessor).Finish();
  if (assessment.mismatches == 0) return assessment;
  return Internal(
      fmt::format("the runtime and the simulator differ in {} of {} output values, so nothing was "
                  "written; this is a fault in Tare, please report it",
                  assessment.mismatches, assessment.values));
}

}  // namespace tare
