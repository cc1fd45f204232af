#include <fmt/format.h>

#include <array>

#include "calib/api/call.h"
#include "calib/api/commands.h"
#include "calib/api/model_file.h"
#include "calib/base/result_file.h"
#include "calib/data/arrays/npz_writer.h"

namespace tare {
namespace {

// One array for each entry of axis 0, named after the entry's sample.
Status AddApart(NpzWriter& writer, const std::string& name, ElementType type, const Array& rows,
                std::span<const int64_t> samples) {
  for (int64_t i = 0; i < rows.shape[0]; ++i) {
    Array entry = rows.Entry(i);
    entry.shape.erase(entry.shape.begin());
    TARE_RETURN_IF_ERROR(writer.Add(fmt::format("{}/{}", name, samples[i]), entry, type));
  }
  return {};
}

Result<RunOutcome> RunModel(const RunOptions& options, const std::filesystem::path& output,
                            const CallOptions& call) {
  TARE_ASSIGN_OR_RETURN(
      OutputFile file,
      CreateResultFile(output, ResultKind::kNpz,
                       std::array{options.model.path, options.data.path, options.data.classes}));
  TARE_ASSIGN_OR_RETURN(NpzWriter writer, NpzWriter::Create(std::move(file)));
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options.model));
  TARE_ASSIGN_OR_RETURN(const OpenedEngine opened, OpenEngine(model, options.engine, call));
  TARE_ASSIGN_OR_RETURN(Feeder feeder, OpenData(model, options.data, {.threads = call.threads},
                                                opened.device.device));

  const std::vector<Port>& ports = model.graph.outputs;
  std::vector<std::vector<int64_t>> shapes(ports.size());
  const auto type_of = [&](size_t index) {
    return InterfaceTypeOf(model.graph.values[ports[index].value].type);
  };
  const auto write = [&](const Batch& batch) -> Status {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> outputs,
                          At(options.data.path.string(), opened.engine->Run(batch.inputs)));
    outputs = feeder.Stack(std::move(outputs), std::ssize(batch.samples));
    for (size_t i = 0; i < ports.size(); ++i) {
      if (feeder.IsRagged(i)) {
        const std::vector<int64_t> firsts = feeder.FirstOfEachCall(batch.samples);
        const bool by_sample = outputs[i].shape[0] == std::ssize(batch.samples);
        TARE_RETURN_IF_ERROR(AddApart(writer, ports[i].name, type_of(i), outputs[i],
                                      by_sample ? batch.samples : firsts));
        continue;
      }
      TARE_RETURN_IF_ERROR(writer.Append(ports[i].name, outputs[i], type_of(i)));
      const int64_t earlier = shapes[i].empty() ? 0 : shapes[i][0];
      shapes[i] = outputs[i].shape;
      shapes[i][0] += earlier;
    }
    return {};
  };
  opened.device.Announce();
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(feeder.AllSamples(), "running", write));
  TARE_RETURN_IF_ERROR(writer.Commit());

  RunOutcome outcome{opened.placement(), feeder.layout().samples};
  for (size_t i = 0; i < ports.size(); ++i) {
    outcome.outputs.push_back({ports[i].name, std::string(NameOf(type_of(i))), shapes[i]});
  }
  if (feeder.dataset().SourceOf(0).empty()) return outcome;
  for (const int64_t sample : feeder.AllSamples())
    outcome.files.push_back(feeder.dataset().SourceOf(sample));
  return outcome;
}

}  // namespace

Result<RunOutcome> Run(const RunOptions& options, const std::filesystem::path& output,
                       const CallOptions& call) {
  return RunCommand(call, CountCores(), [&](const CallOptions& completed) {
    return RunModel(options, output, completed);
  });
}

}  // namespace tare
