#include <fmt/format.h>

#include <optional>
#include <utility>

#include "calib/cli/commands.h"
#include "calib/cli/inputs.h"
#include "calib/cli/output.h"
#include "calib/cli/summary.h"
#include "calib/data/sampling.h"
#include "calib/engine/runtime_context.h"
#include "calib/engine/self_test.h"
#include "calib/ptq/calibrator.h"
#include "models/serialize/serialize.h"
#include "sdk/runner/latency.h"

namespace tare::cli {
namespace {

using runner::Latency;

constexpr double kSecondsToTime = 0.3;

Result<std::vector<std::byte>> Quantize(Graph graph, Feeder& feeder,
                                        std::span<const int64_t> chosen, const Options& options) {
  graph.default_sizes = feeder.sizes();
  TARE_ASSIGN_OR_RETURN(const auto calibrator,
                        Calibrator::Create(std::move(graph), options.observer));
  const auto observe = [&](const Batch& batch, std::span<const int64_t> indices) {
    return At(options.data.string(),
              calibrator->Observe(batch.inputs, feeder.FirstOfEachCall(indices)));
  };
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(chosen, "calibrating", observe));
  TARE_ASSIGN_OR_RETURN(const Graph calibrated, calibrator->Finish());
  Graph frozen = Freeze(calibrated);
  TARE_RETURN_IF_ERROR(AddSelfTest(frozen));
  return Serialize(frozen);
}

// Reloads the file, and runs it beside its simulation and its float parent.
Result<Assessment> Check(std::span<const std::byte> file, Engine& reference, Feeder& feeder,
                         std::span<const int64_t> indices) {
  TARE_ASSIGN_OR_RETURN(const Graph frozen, At("the quantized model", Deserialize(file)));
  // One thread: a second pool would fight LibTorch's, whose threads spin.
  TARE_ASSIGN_OR_RETURN(const auto runtime, MakeRuntimeEngine(file, frozen, /*threads=*/1));
  TARE_ASSIGN_OR_RETURN(Assessment assessment,
                        Assess({reference, *MakeTorchEngine(frozen), *runtime}, feeder, indices));
  if (assessment.mismatches == 0) return assessment;
  return Internal(
      fmt::format("the runtime and the simulator differ in {} of {} output values, so nothing was "
                  "written; this is a fault in Tare, please report it",
                  assessment.mismatches, assessment.values));
}

Result<Latency> MeasureFloat(Engine& engine, const Graph& graph, const DimSizes& sizes) {
  std::vector<Array> inputs;
  for (const Port& port : graph.inputs) {
    Shape shape = graph.values[port.value].shape;
    shape.insert(shape.begin(), 1);
    inputs.push_back({Evaluate(shape, sizes).value(),
                      std::vector<float>(ElementCount(shape).Evaluate(sizes).value(), 1.0f)});
  }
  SetTorchThreads(1);
  return runner::MeasureLatency([&] { return engine.Run(inputs).status(); }, kSecondsToTime);
}

}  // namespace

Result<Answer> Calibrate(const Options& options) {
  std::optional<OutputFile> output;
  if (!options.output.empty()) {
    TARE_ASSIGN_OR_RETURN(output, CreateOutput(options, OutputKind::kTare));
  }
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options));
  if (model.is_tare()) {
    return InvalidArgument(
        options.model.string() +
        ": this is a .tare file; calibrate the float model that it was made from");
  }
  TARE_ASSIGN_OR_RETURN(Feeder feeder,
                        OpenData(model, options.data, DataOptions::Split::kTrain, options));
  std::optional<Feeder> held_out;
  if (!options.eval_data.empty()) {
    TARE_ASSIGN_OR_RETURN(held_out,
                          OpenData(model, options.eval_data, DataOptions::Split::kTest, options));
  }

  const std::vector<int64_t> chosen = ChooseSamples(
      feeder.layout().samples, options.samples.value_or(kCalibrationSamples), options.seed);
  TARE_ASSIGN_OR_RETURN(const auto file, Quantize(model.graph, feeder, chosen, options));

  Summary summary{options.output, std::ssize(chosen), held_out.has_value()};
  for (const Port& port : model.graph.outputs) summary.output_names.push_back(port.name);
  const std::unique_ptr<Engine> reference = MakeTorchEngine(model.graph);
  TARE_ASSIGN_OR_RETURN(summary.assessment,
                        held_out ? Check(file, *reference, *held_out, held_out->AllSamples())
                                 : Check(file, *reference, feeder, chosen));
  TARE_ASSIGN_OR_RETURN(const Latency before,
                        MeasureFloat(*reference, model.graph, feeder.sizes()));
  TARE_ASSIGN_OR_RETURN(Context context, CreateContext(file, /*threads=*/1));
  TARE_RETURN_IF_ERROR(context.SelfTest());
  TARE_ASSIGN_OR_RETURN(const Latency after, runner::MeasureCalls(context, kSecondsToTime));
  summary.before = {model.size, before.median_ms};
  summary.after = {std::ssize(file), after.median_ms};

  if (output) {
    TARE_RETURN_IF_ERROR(output->Write(file));
    TARE_RETURN_IF_ERROR(output->Commit());
  }
  for (const std::string& warning : FindWarnings(summary)) {
    fmt::print(stderr, "warning: {}\n", warning);
  }
  return Present(summary);
}

}  // namespace tare::cli
