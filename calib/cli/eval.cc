#include <fmt/format.h>

#include <utility>

#include "calib/cli/commands.h"
#include "calib/api/model_file.h"
#include "calib/api/metric_command.h"
#include "calib/data/tokens.h"
#include "calib/base/text.h"
#include "calib/verify/scoring.h"
#include "calib/data/label_checks.h"

namespace tare::cli {

namespace {

Result<Answer> ScoreText(const Options& options, const LanguageModel& model,
                         const OpenedEngine& opened, Feeder& feeder) {
  if (options.min_top1 > 0) {
    return InvalidArgument("--min-top1 is for classifiers, and this is a language model");
  }
  if (const std::string& problem = feeder.layout().label_problem; !problem.empty()) {
    return At(options.data.string(), InvalidArgument(problem));
  }
  Perplexity perplexity;
  const auto score = [&](const Batch& batch, std::span<const int64_t> indices) -> Status {
    // The last call may have been filled up.
    const auto given = [&](size_t input) {
      const auto& [shape, values] = batch.inputs[input];
      return std::span(values).first(values.size() / (shape[0] * feeder.samples_per_call()) *
                                     indices.size());
    };
    Sequences sequences{batch.inputs[model.ids].shape.back(), given(model.ids), {}, batch.labels};
    if (model.mask) sequences.mask = given(*model.mask);
    TARE_ASSIGN_OR_RETURN(const std::vector<int64_t> next, NextTokens(sequences, model.vocabulary));
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> outputs, opened.engine->Run(batch.inputs));
    perplexity.Add(std::span(outputs[0].values).first(next.size() * model.vocabulary), next);
    return {};
  };
  opened.device.Announce();
  TARE_RETURN_IF_ERROR(
      feeder.ForEachBatch(feeder.AllSamples(), "evaluating", [&](const Batch& batch, auto indices) {
        return At(options.data.string(), score(batch, indices));
      }));
  if (perplexity.tokens() == 0) {
    return InvalidArgument(
        options.data.string() +
        ": no token is left to predict; give sequences of two tokens or more, whose "
        "labels are not all -100");
  }
  const int64_t samples = feeder.layout().samples;
  return Answer{fmt::format("perplexity {:.4g} on {} in {} ({} engine)\n", perplexity.value(),
                            FormatCount(perplexity.tokens(), "token"),
                            FormatCount(samples, "sample"), opened.name),
                {{"perplexity", perplexity.value()},
                 {"tokens", perplexity.tokens()},
                 {"samples", samples},
                 {"engine", opened.name},
                 {"device", opened.device.name()}}};
}

}  // namespace

Result<Answer> Eval(const Options& options) {
  if (options.data.empty() && options.metric_command.empty()) {
    return InvalidArgument("--data is required, or else --metric-command; see `tare eval --help`");
  }
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options));
  if (!options.metric_command.empty()) {
    TARE_ASSIGN_OR_RETURN(const double metric, RunMetric(options.metric_command, options.model));
    return Answer{fmt::format("metric {} (from {})\n", metric, options.metric_command),
                  {{"metric", metric}}};
  }
  TARE_ASSIGN_OR_RETURN(const OpenedEngine opened, OpenEngine(model, options));
  TARE_ASSIGN_OR_RETURN(Feeder feeder,
                        OpenData(model, options.data, DataOptions::Split::kTest, options));
  if (const auto language_model = AsLanguageModel(model.graph)) {
    return ScoreText(options, *language_model, opened, feeder);
  }
  TARE_RETURN_IF_ERROR(
      At(options.data.string(), RequireLabels(feeder.layout(), "get the outputs with `tare run`")));

  int64_t correct = 0;
  const auto score = [&](const Batch& batch, std::span<const int64_t> indices) -> Status {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> outputs,
                          At(options.data.string(), opened.engine->Run(batch.inputs)));
    outputs = feeder.Stack(std::move(outputs), std::ssize(indices));
    const auto scoring =
        Scoring::Of(model.graph, outputs, std::ssize(indices), /*with_labels=*/true);
    if (scoring.classes == 0) {
      return Unsupported(options.model.string() +
                         ": eval needs a model with one output, which scores the classes of each "
                         "sample, or a language model that gives logits; score this one with "
                         "--metric-command, or get its outputs with `tare run`");
    }
    correct += CountEqual(batch.labels, scoring.Predict(outputs[0]));
    return At(options.data.string(),
              CheckLabels(batch.labels, indices, scoring.classes, feeder.dataset()));
  };
  opened.device.Announce();
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(feeder.AllSamples(), "evaluating", score));

  const int64_t samples = feeder.layout().samples;
  const double top1 = static_cast<double>(correct) / static_cast<double>(samples);
  Answer answer{fmt::format("top-1 accuracy {} on {} ({} engine)\n", FormatShare(top1),
                            FormatCount(samples, "sample"), opened.name),
                {{"top1", top1},
                 {"samples", samples},
                 {"engine", opened.name},
                 {"device", opened.device.name()}}};
  if (top1 < options.min_top1) {
    answer.failed_check =
        fmt::format("{}: top-1 accuracy is {}, below the floor of {}", options.model.string(),
                    FormatShare(top1), FormatShare(options.min_top1));
  }
  return answer;
}

}  // namespace tare::cli
