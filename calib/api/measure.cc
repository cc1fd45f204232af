#include "calib/api/measure.h"

#include <fmt/format.h>

#include <algorithm>

#include "calib/data/generated.h"
#include "calib/verify/assessment.h"
#include "calib/verify/precision.h"
#include "calib/verify/runtime_context.h"
#include "models/quant/precision.h"
#include "models/serialize/serialize.h"
#include "sdk/runner/latency.h"

namespace tare {
namespace {

using runner::Latency;

constexpr double kSecondsToTime = 0.1;

Result<Latency> TimeFloat(const Graph& graph, const DimSizes& sizes) {
  const std::unique_ptr<Engine> engine = MakeTorchEngine(graph);
  const std::vector<Array> inputs = GenerateCall(graph, sizes, /*seed=*/0);
  const int threads = SetTorchThreads(1);
  Result<Latency> latency =
      runner::MeasureLatency([&] { return engine->Run(inputs).status(); }, kSecondsToTime);
  SetTorchThreads(threads);
  return latency;
}

bool HasNarrowStaticWeights(const Graph& frozen) {
  return std::ranges::any_of(frozen.nodes, [&](const Node& node) {
    return IsInteger(frozen, node) && HasWeights(node.op) &&
           BitsOf(WeightGridsOf(frozen, node)[0]) < kDeviceBits;
  });
}

}  // namespace

Result<Assessment> CompareWithFloat(std::span<const std::byte> file, const Graph& frozen,
                                    const Graph& parent, Feeder& feeder,
                                    std::span<const int64_t> samples, c10::Device device) {
  std::unique_ptr<Engine> runtime;
  if (!IsSimulateOnly(frozen)) {
    // One thread: a second pool would fight LibTorch's, whose threads spin.
    TARE_ASSIGN_OR_RETURN(runtime, MakeRuntimeEngine(file, frozen, /*threads=*/1));
  }
  const auto simulator = MakeTorchEngine(WithParts(frozen), device);
  TARE_ASSIGN_OR_RETURN(Assessment assessment, Assess({*MakeTorchEngine(WithParts(parent), device),
                                                       *simulator, runtime.get()},
                                                      feeder, samples, frozen));
  if (assessment.mismatches == 0) return assessment;
  return Internal(
      fmt::format("the runtime and the simulator differ in {} of {} output values, so nothing was "
                  "written; this is a fault in Tare, please report it",
                  assessment.mismatches, assessment.values));
}

Result<QuantizationOutcome> Measure(std::span<const std::byte> file, const ModelFile& parent,
                                    Feeder& feeder, std::span<const int64_t> samples,
                                    c10::Device device) {
  TARE_ASSIGN_OR_RETURN(const Graph frozen, At("the quantized model", Deserialize(file)));
  QuantizationOutcome outcome{.precision = DescribePrecision(frozen),
                              .instruction_set = tare_instruction_set(),
                              .is_narrow = FewestBits(frozen) < kDeviceBits,
                              .has_narrow_static_weights = HasNarrowStaticWeights(frozen),
                              .simulate_only = IsSimulateOnly(frozen),
                              .after = {std::ssize(file)}};
  TARE_ASSIGN_OR_RETURN(outcome.assessment,
                        CompareWithFloat(file, frozen, parent.graph, feeder, samples, device));
  TARE_ASSIGN_OR_RETURN(const Latency before, TimeFloat(parent.graph, frozen.default_sizes));
  outcome.before = {parent.size, before.median_ms};
  if (outcome.simulate_only) return outcome;

  TARE_ASSIGN_OR_RETURN(Context context, CreateContext(file, /*threads=*/1));
  TARE_ASSIGN_OR_RETURN(const Latency after, runner::MeasureCalls(context, kSecondsToTime));
  outcome.after.median_ms = after.median_ms;
  return outcome;
}

}  // namespace tare
