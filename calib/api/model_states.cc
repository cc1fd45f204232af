#include "calib/api/model_states.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "calib/api/steps.h"
#include "calib/base/spelling.h"
#include "models/graph/states.h"
#include "models/quant/precision.h"
#include "models/serialize/serialize.h"

namespace tare {
namespace {

Result<uint32_t> FindPort(std::span<const Port> ports, std::string_view role,
                          const std::string& name) {
  std::vector<std::string> names;
  for (const Port& port : ports) {
    if (port.name == name) return static_cast<uint32_t>(names.size());
    names.push_back(port.name);
  }
  return InvalidArgument(
      fmt::format("the model has no {} '{}'; it has {}", role, name, ListChoices(names, name)));
}

Result<Recurrence> FindPair(const Graph& graph, const std::string& output,
                            const std::string& input) {
  const Result<uint32_t> from = FindPort(graph.outputs, "output", output);
  const Result<uint32_t> to = FindPort(graph.inputs, "input", input);
  if (from.ok() && to.ok()) return Recurrence{*to, *from};
  if (FindPort(graph.outputs, "", input).ok() && FindPort(graph.inputs, "", output).ok())
    return InvalidArgument(
        fmt::format("the output comes first; write --state {}={}", input, output));
  return from.ok() ? to.status() : from.status();
}

Status Tie(const std::string& output, const std::string& input, ModelFile& model) {
  Graph& graph = model.graph;
  TARE_ASSIGN_OR_RETURN(const Recurrence state, FindPair(graph, output, input));
  if (model.is_tare()) {
    if (std::ranges::count(graph.states, state) > 0) return {};
    return InvalidArgument(
        "the file was made without this state; pass the flag to `tare calibrate` or `tare train`");
  }
  if (IsStateInput(graph, state.input))
    return InvalidArgument(fmt::format("another output is tied to '{}' too; keep one", input));
  if (!CanTie(graph, state)) {
    const Value& from = graph.values[graph.outputs[state.output].value];
    const Value& to = graph.values[graph.inputs[state.input].value];
    return InvalidArgument(fmt::format(
        "the output is {} {}, but the input is {} {}; a state keeps its type and shape from call "
        "to call{}",
        NameOf(from.type), ToString(from.shape), NameOf(to.type), ToString(to.shape),
        Evaluate(from.shape) && Evaluate(to.shape) ? "" : ", so fix its named sizes with --dim"));
  }
  graph.states.push_back(state);
  return {};
}

// The runtime takes a step far faster than LibTorch does, and gives the same bits on every machine.
Result<StateRecorder::Step> StepInRuntime(std::vector<std::byte> file, const Graph& graph) {
  struct Loaded {
    std::vector<std::byte> file;
    std::unique_ptr<Engine> engine;
  };
  const auto loaded = std::make_shared<Loaded>(Loaded{std::move(file)});
  TARE_ASSIGN_OR_RETURN(loaded->engine, MakeRuntimeEngine(loaded->file, graph, /*threads=*/1));
  return StateRecorder::Step(
      [loaded](std::span<const Array> inputs) { return loaded->engine->Run(inputs); });
}

Result<StateRecorder::Step> StepOf(const ModelFile& model, const DimSizes& sizes) {
  if (!model.is_tare()) {
    TARE_ASSIGN_OR_RETURN(const Graph frozen, FreezeInFloat(model.graph, sizes));
    TARE_ASSIGN_OR_RETURN(std::vector<std::byte> file, Serialize(frozen));
    return StepInRuntime(std::move(file), frozen);
  }
  if (!IsSimulateOnly(model.graph)) return StepInRuntime(model.tare, model.graph);
  return StateRecorder::Step(
      std::bind_front(&Engine::Run, std::shared_ptr(MakeTorchEngine(model.graph))));
}

}  // namespace

Status TieStates(const std::map<std::string, std::string>& states, ModelFile& model) {
  for (const auto& [output, input] : states)
    TARE_RETURN_IF_ERROR(
        At(fmt::format("--state {}={}", output, input), Tie(output, input, model)));
  if (states.empty() || model.graph.states.size() < model.graph.inputs.size()) return {};
  return InvalidArgument("--state ties every input, so none is left for the data; tie fewer");
}

Status CloseLoop(const ModelFile& model, Feeder& feeder) {
  if (!feeder.layout().has_streams()) return {};
  TARE_ASSIGN_OR_RETURN(StateRecorder::Step step, At(model.name(), StepOf(model, feeder.sizes())));
  feeder.RecordStates(model.graph, std::move(step));
  return {};
}

}  // namespace tare
