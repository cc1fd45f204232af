#include <fmt/format.h>

#include <utility>

#include "calib/cli/commands.h"
#include "calib/cli/inputs.h"
#include "calib/cli/output.h"
#include "calib/data/npz_writer.h"
#include "calib/report/text.h"

namespace tare::cli {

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
    answer.text += fmt::format("  {}  {} {}\n", ports[i].name, NameOf(ports[i].source_type),
                               ToString(ToShape(shapes[i])));
    answer.json["outputs"].push_back({{"name", ports[i].name}, {"shape", shapes[i]}});
  }
  return answer;
}

}  // namespace tare::cli
