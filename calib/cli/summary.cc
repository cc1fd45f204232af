#include "calib/cli/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "calib/report/json.h"
#include "calib/report/warnings.h"
#include "calib/report/page/page.h"
#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "sdk/runtime/tare.h"

namespace tare::cli {
namespace {

Json Describe(const Likeness& likeness) {
  const Closeness& closeness = likeness.closeness;
  Json json{
      {"name", likeness.name}, {"sqnr_db", closeness.SqnrDb()}, {"cosine", closeness.Cosine()}};
  if (likeness.holds_positions) json["agreement"] = closeness.EqualShare();
  for (const Likeness& part : likeness.parts) json["parts"].push_back(Describe(part));
  return json;
}

Json Describe(const SearchOutcome& search) {
  Json json{{"recipe", search.recipe.string()}, {"candidates", search.candidates}};
  if (search.drop) json["drop"] = *search.drop;
  for (const auto& [name, bits] : search.layers) {
    json["layers"].push_back({{"name", name}, {"weight_bits", bits}});
  }
  return json;
}

std::string DescribeMethods(std::span<const MethodOutcome> methods) {
  TextTable rows;
  for (const auto& [name, before, after, kept] : methods) {
    if (!before || !after) continue;
    rows.push_back(
        {"  " + name, fmt::format("{:.3g} to {:.3g}", *before, *after), kept ? "kept" : "dropped"});
  }
  return rows.empty() ? "" : "The error of the outputs on those held out:\n" + FormatTable(rows);
}

std::string DescribeSearch(const SearchOutcome& search) {
  std::map<int32_t, int64_t> counts;
  for (const SearchOutcome::Layer& layer : search.layers) ++counts[layer.weight_bits];
  std::vector<std::string> parts;
  for (const auto& [bits, count] : counts) {
    parts.push_back(fmt::format("{} bits in {}", bits, FormatCount(count, "layer")));
  }
  std::string text = fmt::format("Tried {}, and chose weights of {}.\n",
                                 FormatCount(search.candidates, "model"), fmt::join(parts, ", "));
  if (search.drop) text += fmt::format("It loses {:.4g} points against float.\n", *search.drop);
  return text;
}

std::string DescribeBestEpoch(const TrainingOutcome& training) {
  const TrainingReport& report = training.report;
  if (const std::optional<double> initial = training.history.at(0).metric) {
    return report.best_epoch > 0
               ? fmt::format("Your metric went from {:.5g} to {:.5g}, in epoch {}.\n", *initial,
                             training.history.at(report.best_epoch).metric.value(),
                             report.best_epoch)
               : fmt::format("Your metric never beat {:.5g}, so the untrained model was kept.\n",
                             *initial);
  }
  const std::string subject =
      fmt::format("On {}, the loss ({})", FormatCount(training.held_out_samples, "held-out sample"),
                  report.loss_name);
  return report.best_epoch > 0
             ? fmt::format("{} fell from {:.4g} to {:.4g}, in epoch {}.\n", subject,
                           report.initial_held_out_loss, report.best_held_out_loss,
                           report.best_epoch)
             : fmt::format("{} never fell below {:.4g}, so the untrained model was kept.\n",
                           subject, report.initial_held_out_loss);
}

std::string DescribeWork(const Outcome& outcome) {
  std::string text =
      outcome.init.empty()
          ? fmt::format("Calibrated on {}.\n", FormatCount(outcome.calibration_samples, "sample"))
          : fmt::format("Started from {}\n", outcome.init.string());
  if (outcome.init.empty() && outcome.calibration_samples == 0) text = "Quantized without data.\n";
  text += DescribeMethods(outcome.methods);
  if (outcome.search) text += DescribeSearch(*outcome.search);
  if (outcome.training) {
    const auto& [report, epochs, samples, held_out_samples, history] = *outcome.training;
    text += fmt::format("Trained on {} for {}: {}", FormatCount(samples, "sample"),
                        FormatCount(epochs, "epoch"), FormatCount(report.steps, "step"));
    if (report.median_step_ms > 0) text += " of " + FormatMilliseconds(report.median_step_ms);
    text += ".\n" + DescribeBestEpoch(*outcome.training);
  }
  const int64_t samples = outcome.assessment.samples;
  if (outcome.generated) {
    return text + fmt::format("Measured on {} (--data takes real ones).\n",
                              FormatCount(samples, "generated input"));
  }
  const bool unseen = outcome.held_out || (outcome.calibration_samples == 0 && !outcome.training);
  return text + (unseen
                     ? fmt::format("Measured on {}.\n", FormatCount(samples, "evaluation sample"))
                     : fmt::format("Measured on {} of the same data (--eval-data takes other).\n",
                                   FormatCount(samples, "sample")));
}

std::string DescribeCheck(const Outcome& outcome) {
  if (outcome.simulate_only) {
    return "Both ran on LibTorch. The file is simulate-only: no device runs it, but --engine sim "
           "does.\n";
  }
  const Assessment& found = outcome.assessment;
  const std::string tolerances = DescribeTolerances(found.deviations);
  return fmt::format(
      "Float ran on LibTorch, and {} on the device runtime ({}).\n"
      "The runtime and the simulator differ{} in {} of {}.\n{}",
      outcome.precision, tare_instruction_set(), tolerances.empty() ? "" : " beyond tolerance",
      found.mismatches, FormatCount(found.values, "output value"), tolerances);
}

std::string AsText(const Outcome& outcome) {
  const Assessment& found = outcome.assessment;
  const auto latency = [](const Outcome::Cost& cost) {
    return cost.median_ms ? FormatMilliseconds(*cost.median_ms) : "";
  };
  TextTable rows{
      {"", "float", outcome.precision},
      {"size", FormatBytes(outcome.before.bytes), FormatBytes(outcome.after.bytes)},
      {"latency, 1 thread", latency(outcome.before), latency(outcome.after)},
  };
  if (found.float_top1 && found.top1) {
    rows.push_back({"top-1 accuracy", FormatShare(*found.float_top1), FormatShare(*found.top1)});
  }
  if (outcome.before.metric && outcome.after.metric) {
    rows.push_back({"your metric", fmt::format("{:.5g}", *outcome.before.metric),
                    fmt::format("{:.5g}", *outcome.after.metric)});
  }
  if (found.agreement) {
    rows.push_back({"same prediction as float", "", FormatShare(*found.agreement)});
  }
  for (const auto& [name, holds_positions, closeness, parts] : FinestParts(found)) {
    if (!holds_positions) {
      rows.push_back({"SQNR, cosine of " + name, "",
                      fmt::format("{:.1f} dB, {:.5f}", closeness.SqnrDb(), closeness.Cosine())});
    } else if (!found.agreement) {
      rows.push_back({"same as float in " + name, "", FormatShare(closeness.EqualShare())});
    }
  }

  std::string text =
      fmt::format("{}\n{}\n{}", DescribeWork(outcome), FormatTable(rows), DescribeCheck(outcome));
  if (outcome.search && outcome.has_narrow_static_weights) {
    text += "Narrow weights shrink the file, not the latency or the memory in use.\n";
  }
  if (!outcome.output.empty()) text += fmt::format("Wrote {}\n", outcome.output.string());
  if (outcome.search) {
    text += fmt::format("Wrote {}, which `tare train` takes as --recipe\n",
                        outcome.search->recipe.string());
  }
  return text;
}

Json AsJson(const Outcome& outcome) {
  const Assessment& found = outcome.assessment;
  const auto side = [](const Outcome::Cost& cost, const std::optional<double>& top1) {
    Json json{{"bytes", cost.bytes}};
    if (cost.median_ms) json["median_ms"] = *cost.median_ms;
    if (top1) json["top1"] = *top1;
    if (cost.metric) json["metric"] = *cost.metric;
    return json;
  };
  Json json{{"samples", outcome.calibration_samples},
            {"eval_samples", found.samples},
            {"device", outcome.device},
            {"float", side(outcome.before, found.float_top1)},
            {"quantized", side(outcome.after, found.top1)},
            {"precision", outcome.precision},
            {"simulate_only", outcome.simulate_only},
            {"exact", !outcome.simulate_only && DescribeTolerances(found.deviations).empty()}};
  if (!outcome.simulate_only)
    json.update({{"values", found.values}, {"mismatches", found.mismatches}});
  if (outcome.training) {
    const auto& [report, epochs, samples, held_out_samples, history] = *outcome.training;
    json.update({{"stopped", false},
                 {"steps", report.steps},
                 {"median_step_ms", report.median_step_ms},
                 {"epochs", epochs},
                 {"training_samples", samples},
                 {"held_out_samples", held_out_samples},
                 {"loss", report.loss_name},
                 {"initial_held_out_loss", report.initial_held_out_loss},
                 {"best_held_out_loss", report.best_held_out_loss},
                 {"best_epoch", report.best_epoch}});
  }
  json["methods"] = Json::array();
  for (const auto& [name, before, after, kept] : outcome.methods) {
    Json& method = json["methods"].emplace_back(Json{{"name", name}, {"kept", kept}});
    if (before && after) method.update({{"error_before", *before}, {"error_after", *after}});
  }
  if (outcome.search) json["search"] = Describe(*outcome.search);
  if (!outcome.output.empty()) json["output"] = outcome.output.string();
  if (found.agreement) json["agreement"] = *found.agreement;
  for (size_t i = 0; i < found.outputs.size(); ++i) {
    json["outputs"].push_back(Describe(found.outputs[i]));
    const std::optional<float>& tolerance = found.deviations[i].tolerance;
    if (tolerance) json["outputs"].back()["tolerance"] = *tolerance;
  }
  json["warnings"] = FindWarnings(outcome);
  if (outcome.report) json["report"] = ReportAsJson(outcome);
  return json;
}

}  // namespace

Answer Present(const Outcome& outcome) {
  for (const std::string& warning : FindWarnings(outcome)) {
    LogWarning("{}", warning);
  }
  return {AsText(outcome), AsJson(outcome)};
}

Result<Answer> Present(const Outcome& outcome, std::optional<OutputFile>& report) {
  Answer answer = Present(outcome);
  if (!report) return answer;
  // People share the page, and a label's fault is told with the names of their files.
  Outcome shared = outcome;
  if (std::string& problem = shared.assessment.label_problem; !problem.empty()) {
    problem = "the labels do not fit the model's classes";
  }
  Json page = answer.json;
  page["warnings"] = FindWarnings(shared);
  const std::string html = page::RenderReport(page);
  TARE_RETURN_IF_ERROR(report->Write(std::as_bytes(std::span(html))));
  TARE_RETURN_IF_ERROR(report->Commit());
  answer.text += fmt::format("Wrote {}\n", report->path().string());
  return answer;
}

}  // namespace tare::cli
