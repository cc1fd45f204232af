#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {
namespace {

std::string Explain(const Verdict& verdict) {
  if (!verdict.error.ok()) return verdict.error.message();
  if (const auto& first = verdict.divergence) {
    return fmt::format(
        "the first layer to differ is '{}' ({}), on {} at index {}: expected {}, actual {}",
        first->layer, first->op,
        first->sample ? fmt::format("sample {}", *first->sample) : "the self-test's input",
        first->index, first->expected, first->actual);
  }
  if (verdict.mismatches == 0) return verdict.self_test_failure;
  return "outputs differ, though no layer did when it ran again; check the device's memory and "
         "power";
}

Json AsJson(const Verdict& verdict) {
  Json json{{"name", verdict.target},
            {"emulated", verdict.emulated},
            {"instruction_set", verdict.instruction_set},
            {"values", verdict.values},
            {"mismatches", verdict.mismatches},
            {"passed", verdict.passed()}};
  if (!verdict.self_test_failure.empty()) json["self_test_failure"] = verdict.self_test_failure;
  if (!verdict.error.ok()) json["error"] = verdict.error.message();
  if (const auto& first = verdict.divergence) {
    const auto number = [](float x) {
      return std::abs(x) <= 0x1p24f && x == std::trunc(x) ? Json(static_cast<int32_t>(x)) : Json(x);
    };
    json["first_difference"] = {{"layer", first->layer},
                                {"op", first->op},
                                {"index", first->index},
                                {"expected", number(first->expected)},
                                {"actual", number(first->actual)}};
    if (first->sample) json["first_difference"]["sample"] = *first->sample;
  }
  return json;
}

Answer PresentVerdicts(std::span<const Verdict> verdicts, std::optional<int64_t> samples) {
  Answer answer{.json = {{"samples", samples.value_or(1)}, {"exact", true}}};
  TextTable rows{{"target", "CPU", "kernels", "values", "differ", "result"}};
  std::vector<std::string> failures;
  for (const Verdict& verdict : verdicts) {
    rows.push_back({verdict.target, verdict.emulated ? "emulated" : "real", verdict.instruction_set,
                    std::to_string(verdict.values), std::to_string(verdict.mismatches),
                    verdict.passed() ? "exact" : "FAILED"});
    answer.json["targets"].push_back(AsJson(verdict));
    if (!verdict.passed()) failures.push_back(verdict.target + ": " + Explain(verdict));
  }
  answer.json["passed"] = failures.empty();
  answer.text = FormatTable(rows);
  if (failures.empty()) {
    answer.text +=
        fmt::format("\nEvery target gave the simulator's bytes, on {}the model's self-test.\n",
                    samples ? FormatCount(*samples, "sample") + " and " : "");
  } else {
    answer.text += fmt::format("\n{}\n", fmt::join(failures, "\n"));
    answer.failed_check = fmt::format("{} of {} failed", failures.size(),
                                      FormatCount(std::ssize(verdicts), "target"));
  }

  return answer;
}

}  // namespace

Result<Answer> Validate(const Options& options) {
  ValidateOptions validate{.model = options.model,
                           .data = options.data,
                           .samples = options.recipe.samples,
                           .seed = options.recipe.seed.value_or(0),
                           .timeout = options.timeout};
  if (!options.targets.empty()) validate.targets = options.targets;
  TARE_ASSIGN_OR_RETURN(const ValidateOutcome found, tare::Validate(validate, options.call));
  return PresentVerdicts(found.verdicts, found.samples);
}

}  // namespace tare::cli
