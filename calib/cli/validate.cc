#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {
namespace {

bool HasTolerance(const Verdict& verdict) {
  return std::ranges::any_of(verdict.deviations,
                             [](const Deviation& output) { return output.tolerance.has_value(); });
}

std::string Explain(const Verdict& verdict) {
  if (!verdict.error.ok()) return verdict.error.message();
  if (const auto& first = verdict.divergence) {
    return fmt::format(
        "the first layer to differ is '{}' ({}), on {} at index {}: expected {}, actual {}{}",
        first->layer, first->op,
        first->sample ? fmt::format("sample {}", *first->sample) : "the self-test's input",
        first->index, first->expected, first->actual,
        first->allowed ? fmt::format(", which may differ by {:.3g}", *first->allowed) : "");
  }
  if (verdict.mismatches == 0) return verdict.self_test_failure;
  if (HasTolerance(verdict)) {
    return "an output is past its tolerance, though each layer is right for its inputs; calibrate "
           "on data more like this, or keep no layer in float before an integer one";
  }
  return "outputs differ, though no layer did when it ran again; check the device's memory, power "
         "and floating-point mode";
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
  for (const auto& [output, tolerance, largest] : verdict.deviations) {
    if (!tolerance) continue;
    json["tolerances"].push_back(
        {{"output", output}, {"tolerance", *tolerance}, {"largest_difference", largest}});
  }
  if (const auto& first = verdict.divergence) {
    const auto number = [&](float x) {
      return first->allowed ? Json(x) : Json(static_cast<int32_t>(x));
    };
    json["first_difference"] = {{"layer", first->layer},
                                {"op", first->op},
                                {"index", first->index},
                                {"expected", number(first->expected)},
                                {"actual", number(first->actual)}};
    if (first->allowed) json["first_difference"]["allowed"] = *first->allowed;
    if (first->sample) json["first_difference"]["sample"] = *first->sample;
  }
  return json;
}

Answer PresentVerdicts(std::span<const Verdict> verdicts, std::optional<int64_t> samples) {
  const bool exact = !HasTolerance(verdicts.front());
  Answer answer{.json = {{"samples", samples.value_or(1)}, {"exact", exact}}};
  const char* passed = exact ? "exact" : "within tolerance";
  std::vector<Deviation> worst = verdicts.front().deviations;
  TextTable rows{{"target", "CPU", "kernels", "values", "differ", "result"}};
  std::vector<std::string> failures;
  for (const Verdict& verdict : verdicts) {
    rows.push_back({verdict.target, verdict.emulated ? "emulated" : "real", verdict.instruction_set,
                    std::to_string(verdict.values), std::to_string(verdict.mismatches),
                    verdict.passed() ? passed : "FAILED"});
    for (size_t i = 0; i < worst.size(); ++i) {
      worst[i].largest = std::max(worst[i].largest, verdict.deviations[i].largest);
    }
    answer.json["targets"].push_back(AsJson(verdict));
    if (!verdict.passed()) failures.push_back(verdict.target + ": " + Explain(verdict));
  }
  answer.json["passed"] = failures.empty();
  answer.text = FormatTable(rows);
  if (failures.empty()) {
    answer.text +=
        fmt::format("\nEvery target {}, on {}the model's self-test.\n",
                    exact ? "gave the simulator's bytes"
                          : "was exact in each integer layer, and close in each float one",
                    samples ? FormatCount(*samples, "sample") + " and " : "");
  } else {
    answer.text += fmt::format("\n{}\n", fmt::join(failures, "\n"));
    answer.failed_check = fmt::format("{} of {} failed", failures.size(),
                                      FormatCount(std::ssize(verdicts), "target"));
  }
  answer.text += DescribeTolerances(worst);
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
