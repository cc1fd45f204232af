#include "calib/cli/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <span>

#include "calib/base/text.h"

namespace tare::cli {
namespace {

std::string DescribeMethods(std::span<const MethodOutcome> methods) {
  const auto in_db = [](double noise) { return std::min(-10 * std::log10(noise), kMostDb); };
  TextTable rows;
  for (const auto& [name, before, after, kept] : methods) {
    if (!before || !after) continue;
    rows.push_back({"  " + name, fmt::format("{:.1f} to {:.1f} dB", in_db(*before), in_db(*after)),
                    kept ? "kept" : "dropped"});
  }
  return rows.empty() ? "" : "The quality on those held out:\n" + FormatTable(rows);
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
  if (!training.doubt.empty()) {
    return fmt::format(
        "{} fell from {:.4g} to {:.4g}. But {}, so the untrained model was kept.\n", subject,
        report.initial_held_out_loss,
        std::ranges::min(training.history, {}, &EpochScores::held_out_loss).held_out_loss,
        training.doubt);
  }
  return report.best_epoch > 0
             ? fmt::format("{} fell from {:.4g} to {:.4g}, in epoch {}.\n", subject,
                           report.initial_held_out_loss, report.best_held_out_loss,
                           report.best_epoch)
             : fmt::format("{} never fell below {:.4g}, so the untrained model was kept.\n",
                           subject, report.initial_held_out_loss);
}

std::string DescribeWork(const QuantizationOutcome& outcome) {
  std::string text =
      outcome.init.empty()
          ? fmt::format("Calibrated on {}.\n", FormatCount(outcome.calibration_samples, "sample"))
          : fmt::format("Started from {}\n", outcome.init.string());
  if (outcome.init.empty() && outcome.calibration_samples == 0)
    text = outcome.generated ? "Quantized without data.\n" : "Quantized without calibration.\n";
  if (outcome.float_share > 0.5) {
    text.insert(0, fmt::format("This model is mostly float: {:.0f}% of its multiply-adds.\n",
                               100 * outcome.float_share));
  }
  if (outcome.repair) text += Describe(*outcome.repair) + "\n";
  text += DescribeMethods(outcome.methods);
  if (outcome.search) text += DescribeSearch(*outcome.search);
  if (outcome.training) {
    const TrainingOutcome& training = *outcome.training;
    const TrainingReport& report = training.report;
    text += fmt::format("Trained on {}{} for {}: {}", training.augmented ? "varied copies of " : "",
                        FormatCount(training.samples, "sample"),
                        FormatCount(report.epochs, "epoch"), FormatCount(report.steps, "step"));
    if (report.median_step_ms > 0) text += " of " + FormatMilliseconds(report.median_step_ms);
    text += report.shortened ? ". It ended early, since it had stopped gaining.\n" : ".\n";
    text += DescribeBestEpoch(training);
    if (!training.advice.empty()) text += training.advice + "\n";
  }
  const int64_t samples = outcome.assessment.samples;
  if (outcome.generated) {
    return text + "Its accuracy is not known: that takes real samples, as --data.\n";
  }
  if (outcome.chose_epoch) {
    return text + fmt::format(
                      "Measured on the {} that chose the epoch (pass --eval-data to use others).\n",
                      FormatCount(samples, "held-out sample"));
  }
  const bool unseen = outcome.held_out || (outcome.calibration_samples == 0 && !outcome.training);
  return text +
         (unseen ? fmt::format("Measured on {}.\n", FormatCount(samples, "unseen sample"))
                 : fmt::format(
                       "Measured on {} of the same data (pass --eval-data to use other data).\n",
                       FormatCount(samples, "sample")));
}

std::string DescribeQuality(const QuantizationOutcome& outcome) {
  constexpr size_t kMostRows = 8;
  std::vector<QualityCheck> checks = outcome.assessment.quality.WorstOfEachOutput();
  if (checks.empty()) return outcome.generated ? "" : "\nNo output was judged.\n";
  TextTable rows{
      {"output", "kind", "quality", fmt::format("(the floor is {:g} dB)", outcome.floor_db)}};
  if (checks.size() > kMostRows) std::ranges::stable_sort(checks, {}, &QualityCheck::db);
  for (const QualityCheck& check : checks | std::views::take(kMostRows)) {
    rows.push_back({check.output, std::string(kOutputKindNames[static_cast<size_t>(check.kind)]),
                    fmt::format("{:.1f} dB", check.db), Describe(check)});
  }
  if (checks.size() > kMostRows)
    rows.push_back({fmt::format("{} better ones", checks.size() - kMostRows)});
  return "\n" + FormatTable(rows);
}

std::string DescribeCheck(const QuantizationOutcome& outcome) {
  if (outcome.simulate_only) {
    return "The file is simulate-only: no device runs it, but --engine sim "
           "does.\n";
  }
  const Assessment& found = outcome.assessment;

  return fmt::format(
      "Both were timed on the device runtime ({}).\n"
      "The runtime and the simulator differ in {} of {}.\n",
      outcome.instruction_set, found.mismatches, FormatCount(found.values, "output value"));
}

std::string AsText(const QuantizationOutcome& outcome) {
  const Assessment& found = outcome.assessment;
  const auto latency = [](const QuantizationOutcome::Cost& cost) {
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
  std::string text = fmt::format("{}\n{}{}\n{}", DescribeWork(outcome), FormatTable(rows),
                                 DescribeQuality(outcome), DescribeCheck(outcome));
  if (outcome.search && outcome.has_narrow_static_weights) {
    text += "Narrow weights shrink the file, not the latency or the memory in use.\n";
  }
  if (!outcome.output.empty()) text += fmt::format("Wrote {}\n", outcome.output.string());
  if (outcome.search) {
    text += fmt::format("Wrote {}, which `tare train` takes as --recipe\n",
                        outcome.search->recipe.string());
  }
  if (outcome.report) text += fmt::format("Wrote {}\n", outcome.report->page.string());
  return text;
}

}  // namespace

Answer Present(const QuantizationOutcome& outcome) {
  return {AsText(outcome), Json::parse(ToJson(outcome))};
}

}  // namespace tare::cli
