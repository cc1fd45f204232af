#include <fmt/format.h>

#include <utility>

#include "calib/cli/commands.h"
#include "calib/api/model_file.h"
#include "calib/api/job_files.h"
#include "calib/data/arrays/npz_writer.h"
#include "calib/base/text.h"

namespace tare::cli {
namespace {

// One array for each entry of axis 0, named after the entry's sample.
Status AddApart(NpzWriter& writer, const Port& port, const Array& rows,
                std::span<const int64_t> samples) {
  const int64_t size = std::ssize(rows.values) / rows.shape[0];
  for (int64_t i = 0; i < rows.shape[0]; ++i) {
    const auto first = rows.values.begin() + i * size;
    TARE_RETURN_IF_ERROR(writer.Add(
        fmt::format("{}/{}", port.name, samples[i]),
        {{rows.shape.begin() + 1, rows.shape.end()}, {first, first + size}}, port.source_type));
  }
  return {};
}

}  // namespace

Result<Answer> Run(const Options& options) {
  TARE_ASSIGN_OR_RETURN(OutputFile file, CreateOutput(options, ResultKind::kNpz));
  TARE_ASSIGN_OR_RETURN(NpzWriter writer, NpzWriter::Create(std::move(file)));
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options));
  TARE_ASSIGN_OR_RETURN(const OpenedEngine opened, OpenEngine(model, options));
  TARE_ASSIGN_OR_RETURN(Feeder feeder,
                        OpenData(model, options.data, DataOptions::Split::kTest, options));

  const std::vector<Port>& ports = model.graph.outputs;
  std::vector<std::vector<int64_t>> shapes(ports.size());
  const auto write = [&](const Batch& batch, std::span<const int64_t> indices) -> Status {
    TARE_ASSIGN_OR_RETURN(std::vector<Array> outputs,
                          At(options.data.string(), opened.engine->Run(batch.inputs)));
    outputs = feeder.Stack(std::move(outputs), std::ssize(indices));
    for (size_t i = 0; i < ports.size(); ++i) {
      if (feeder.IsRagged(i)) {
        const std::vector<int64_t> firsts = feeder.FirstOfEachCall(indices);
        const bool by_sample = outputs[i].shape[0] == std::ssize(indices);
        TARE_RETURN_IF_ERROR(AddApart(writer, ports[i], outputs[i], by_sample ? indices : firsts));
        continue;
      }
      TARE_RETURN_IF_ERROR(writer.Append(ports[i].name, outputs[i], ports[i].source_type));
      const int64_t earlier = shapes[i].empty() ? 0 : shapes[i][0];
      shapes[i] = outputs[i].shape;
      shapes[i][0] += earlier;
    }
    return {};
  };
  opened.device.Announce();
  TARE_RETURN_IF_ERROR(feeder.ForEachBatch(feeder.AllSamples(), "running", write));
  TARE_RETURN_IF_ERROR(writer.Commit());

  Answer answer{fmt::format("Wrote {}, from {}:\n", options.output.string(),
                            FormatCount(feeder.layout().samples, "sample")),
                {{"output", options.output.string()},
                 {"engine", opened.name},
                 {"device", opened.device.name()},
                 {"samples", feeder.layout().samples}}};
  for (size_t i = 0; i < ports.size(); ++i) {
    if (shapes[i].empty()) {
      answer.text += fmt::format("  {}/0 and so on  {}, one array for each sample\n", ports[i].name,
                                 NameOf(ports[i].source_type));
      answer.json["outputs"].push_back({{"name", ports[i].name}});
      continue;
    }
    answer.text += fmt::format("  {}  {} {}\n", ports[i].name, NameOf(ports[i].source_type),
                               ToString(ToShape(shapes[i])));
    answer.json["outputs"].push_back({{"name", ports[i].name}, {"shape", shapes[i]}});
  }
  if (feeder.dataset().SourceOf(0).empty()) return answer;
  for (const int64_t sample : feeder.AllSamples()) {
    answer.json["files"].push_back(feeder.dataset().SourceOf(sample));
  }
  answer.text += fmt::format("The first sample is from '{}'; --json lists the file of each.\n",
                             feeder.dataset().SourceOf(0));
  return answer;
}

}  // namespace tare::cli
