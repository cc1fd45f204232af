#include <fmt/format.h>

#include <numeric>
#include <string>
#include <vector>

#include "calib/cli/commands.h"
#include "calib/api/model_file.h"
#include "calib/verify/runtime_context.h"
#include "calib/base/text.h"
#include "calib/verify/devices/device.h"

namespace tare::cli {
namespace {

Answer Present(const runner::Latency& latency, const std::string& target,
               const std::string& instruction_set, int threads) {
  return {FormatTable({
              {"median", FormatMilliseconds(latency.median_ms)},
              {"fastest", FormatMilliseconds(latency.min_ms)},
              {"90th percentile", FormatMilliseconds(latency.p90_ms)},
              {"runs", std::to_string(latency.runs)},
              {"threads", std::to_string(threads)},
              {"instruction set", instruction_set},
              {"target", target},
          }),
          {
              {"median_ms", latency.median_ms},
              {"min_ms", latency.min_ms},
              {"p90_ms", latency.p90_ms},
              {"runs", latency.runs},
              {"threads", threads},
              {"instruction_set", instruction_set},
              {"target", target},
          }};
}

// `medians` has the milliseconds of each node.
void AddProfile(const Graph& graph, const std::vector<double>& medians, Answer& answer) {
  const double total = std::reduce(medians.begin(), medians.end());
  TextTable rows{{"layer", "name", "median", "share"}};
  Json& layers = answer.json["layers"] = Json::array();
  for (size_t i = 0; i < medians.size(); ++i) {
    const Node& node = graph.nodes[i];
    const std::string op(tare::NameOf(node.op));
    const double share = total > 0 ? medians[i] / total : 0;
    rows.push_back({op, node.name, fmt::format("{:.4f} ms", medians[i]), FormatShare(share)});
    layers.push_back(
        {{"name", node.name}, {"op", op}, {"median_ms", medians[i]}, {"share", share}});
  }
  answer.text += "\n" + FormatTable(rows);
}

Result<Answer> BenchHere(const ModelFile& model, const Options& options) {
  TARE_ASSIGN_OR_RETURN(Context context, CreateContext(model.tare, options.threads));
  TARE_RETURN_IF_ERROR(Resize(context, options.dimensions));
  TARE_ASSIGN_OR_RETURN(const runner::Latency latency,
                        runner::MeasureCalls(context, options.seconds));
  Answer answer = Present(latency, "host", tare_instruction_set(), options.threads);
  if (options.profile) {
    TARE_ASSIGN_OR_RETURN(const auto medians, runner::MeasureLayers(context, options.seconds));
    AddProfile(model.graph, medians, answer);
  }
  return answer;
}

Result<Answer> BenchOn(const TargetCpu& target, const ModelFile& model, const Options& options) {
  TARE_ASSIGN_OR_RETURN(Device device, Device::Start(target, options.timeout));
  TARE_RETURN_IF_ERROR(device.Load(model.tare, options.threads));
  TARE_RETURN_IF_ERROR(device.Resize(options.dimensions));
  TARE_ASSIGN_OR_RETURN(const runner::Latency latency, device.Time(options.seconds));
  Answer answer = Present(latency, target.name, device.instruction_set(), options.threads);
  if (options.profile) {
    TARE_ASSIGN_OR_RETURN(const auto medians, device.Profile(options.seconds));
    AddProfile(model.graph, medians, answer);
  }
  return answer;
}

}  // namespace

Result<Answer> Bench(const Options& options) {
  TARE_ASSIGN_OR_RETURN(const std::vector<TargetCpu> targets, ParseTargets(options.targets));
  const TargetCpu& target = targets.front();
  if (target.emulated()) {
    return InvalidArgument(fmt::format(
        "--on: {} is emulated here, and an emulator's times say nothing of a device's; use host or "
        "ssh://[USER@]HOST[:PORT]",
        options.targets.front()));
  }
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenTareModel(options));
  TARE_RETURN_IF_ERROR(At(options.model.string(), LoadRuntimeModel(model.tare).status()));
  return target.address ? At(target.name, BenchOn(target, model, options))
                        : BenchHere(model, options);
}

}  // namespace tare::cli
