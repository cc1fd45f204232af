#include "calib/cli/summary.h"

#include <fmt/format.h>

#include "calib/report/text.h"
#include "sdk/runtime/tare.h"

namespace tare::cli {
namespace {

std::string AsText(const Summary& summary) {
  const Assessment& found = summary.assessment;
  TextTable rows{
      {"", "float", "int8"},
      {"size", FormatBytes(summary.before.bytes), FormatBytes(summary.after.bytes)},
      {"latency, 1 thread", FormatMilliseconds(summary.before.median_ms),
       FormatMilliseconds(summary.after.median_ms)},
  };
  if (found.float_top1 && found.top1) {
    rows.push_back({"top-1 accuracy", FormatShare(*found.float_top1), FormatShare(*found.top1)});
  }
  if (found.agreement) {
    rows.push_back({"same prediction as float", "", FormatShare(*found.agreement)});
  }
  for (size_t i = 0; i < found.closeness.size(); ++i) {
    rows.push_back({"SQNR, cosine of " + summary.output_names[i], "",
                    fmt::format("{:.1f} dB, {:.5f}", found.closeness[i].SqnrDb(),
                                found.closeness[i].Cosine())});
  }

  std::string text = fmt::format(
      "Calibrated on {}, and measured on {}.\n\n{}\n"
      "Float ran on LibTorch, and int8 on the device runtime ({}).\n"
      "The runtime and the simulator differ in {} of {}.\n",
      FormatCount(summary.calibration_samples, "sample"),
      summary.held_out ? FormatCount(found.samples, "evaluation sample")
                       : "the same (--eval-data takes others)",
      FormatTable(rows), tare_instruction_set(), found.mismatches,
      FormatCount(found.values, "output value"));
  if (!summary.output.empty()) text += fmt::format("Wrote {}\n", summary.output.string());
  return text;
}

Json AsJson(const Summary& summary) {
  const Assessment& found = summary.assessment;
  const auto side = [](const Summary::Cost& cost, const std::optional<double>& top1) {
    Json json{{"bytes", cost.bytes}, {"median_ms", cost.median_ms}};
    if (top1) json["top1"] = *top1;
    return json;
  };
  Json json{{"samples", summary.calibration_samples},
            {"eval_samples", found.samples},
            {"float", side(summary.before, found.float_top1)},
            {"quantized", side(summary.after, found.top1)},
            {"values", found.values},
            {"mismatches", found.mismatches}};
  if (!summary.output.empty()) json["output"] = summary.output.string();
  if (found.agreement) json["agreement"] = *found.agreement;
  for (size_t i = 0; i < found.closeness.size(); ++i) {
    json["outputs"].push_back({{"name", summary.output_names[i]},
                               {"sqnr_db", found.closeness[i].SqnrDb()},
                               {"cosine", found.closeness[i].Cosine()}});
  }
  json["warnings"] = FindWarnings(summary);
  return json;
}

}  // namespace

Answer Present(const Summary& summary) { return {AsText(summary), AsJson(summary)}; }

std::vector<std::string> FindWarnings(const Summary& summary) {
  // A healthy int8 model is at 20 to 40 dB.
  constexpr double kPoorSqnrDb = 10;
  // On fewer, a good model too may score near chance.
  constexpr int64_t kSamplesToJudge = 10;
  const Assessment& found = summary.assessment;
  std::vector<std::string> warnings;
  if (!found.label_problem.empty()) {
    warnings.push_back("accuracy is left out: " + found.label_problem);
  }
  if (found.float_top1 && found.samples >= kSamplesToJudge) {
    const double chance = 1 / static_cast<double>(found.classes);
    if (*found.float_top1 < chance + 0.1 * (1 - chance)) {
      warnings.push_back(fmt::format(
          "the float model itself scores only {}, and chance is {}; check the labels, and that the "
          "data is scaled as in training",
          FormatShare(*found.float_top1), FormatShare(chance)));
    }
  }
  // SQNR misses scores that are close together, as after a saturated sigmoid.
  constexpr double kPoorAgreement = 0.85;
  if (found.agreement && *found.agreement < kPoorAgreement) {
    warnings.push_back(fmt::format(
        "only {} of the predictions are the float model's; if it ends in a sigmoid or the like, "
        "export the logits before it",
        FormatShare(*found.agreement)));
  }
  for (size_t i = 0; i < found.closeness.size(); ++i) {
    if (found.closeness[i].SqnrDb() >= kPoorSqnrDb) continue;
    warnings.push_back(
        fmt::format("output '{}' is far from float ({:.1f} dB); calibrate on data like what the "
                    "model will see, or try another --observer",
                    summary.output_names[i], found.closeness[i].SqnrDb()));
  }
  return warnings;
}

}  // namespace tare::cli
