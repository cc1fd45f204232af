#include <fmt/format.h>

#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {
namespace {

void AddProfile(const std::vector<BenchOutcome::Layer>& layers, Answer& answer) {
  double total = 0;
  for (const BenchOutcome::Layer& layer : layers) total += layer.median_ms;
  TextTable rows{{"layer", "name", "median", "share"}};
  Json& list = answer.json["layers"] = Json::array();
  for (const auto& [name, op, median_ms] : layers) {
    const double share = total > 0 ? median_ms / total : 0;
    rows.push_back({op, name, fmt::format("{:.4f} ms", median_ms), FormatShare(share)});
    list.push_back({{"name", name}, {"op", op}, {"median_ms", median_ms}, {"share", share}});
  }
  answer.text += "\n" + FormatTable(rows);
}

}  // namespace

Result<Answer> Bench(const Options& options) {
  BenchOptions bench{.model = options.model,
                     .timeout = options.timeout,
                     .seconds = options.seconds,
                     .profile = options.profile,
                     .context = options.context};
  if (!options.targets.empty()) bench.target = options.targets[0];
  TARE_ASSIGN_OR_RETURN(const BenchOutcome found, tare::Bench(bench, options.call));
  TextTable rows{
      {"median", FormatMilliseconds(found.median_ms)},
      {"fastest", FormatMilliseconds(found.min_ms)},
      {"90th percentile", FormatMilliseconds(found.p90_ms)},
      {"runs", std::to_string(found.runs)},
      {"threads", std::to_string(found.threads)},
      {"instruction set", found.instruction_set},
      {"target", found.target},
  };
  Answer answer{"",
                {
                    {"median_ms", found.median_ms},
                    {"min_ms", found.min_ms},
                    {"p90_ms", found.p90_ms},
                    {"runs", found.runs},
                    {"threads", found.threads},
                    {"instruction_set", found.instruction_set},
                    {"target", found.target},
                }};
  if (found.generation) {
    const auto& [context, prompt, decoding] = *found.generation;
    rows.insert(rows.begin(),
                {{"prompt", fmt::format("{:.1f} tokens/s, for {} tokens", prompt, context)},
                 {"decoding", fmt::format("{:.1f} tokens/s, after those", decoding)}});
    answer.json.update({{"context", context},
                        {"prompt_tokens_per_second", prompt},
                        {"decoding_tokens_per_second", decoding}});
  }
  answer.text = FormatTable(rows);
  if (options.profile) AddProfile(found.layers, answer);
  return answer;
}

}  // namespace tare::cli
