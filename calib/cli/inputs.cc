#include "calib/cli/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "models/onnx/import.h"
#include "models/passes/optimize.h"
#include "models/serialize/serialize.h"
#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"

namespace tare::cli {
namespace {

Status CheckDimensions(const Graph& graph, const DimSizes& wanted) {
  for (const auto& [name, size] : wanted) {
    if (graph.default_sizes.contains(name)) continue;
    return InvalidArgument(fmt::format("--dim: the model has no dimension '{}'; its own are {}",
                                       name, graph.default_sizes | std::views::keys));
  }
  return {};
}

Status ReadTare(std::span<const std::byte> bytes, const Options& options, ModelFile& model) {
  model.tare.assign(bytes.begin(), bytes.end());
  TARE_ASSIGN_OR_RETURN(model.graph, Deserialize(model.tare));
  return CheckDimensions(model.graph, options.dimensions);
}

Status ReadOnnx(const Options& options, ModelFile& model) {
  TARE_ASSIGN_OR_RETURN(model.graph, ImportOnnx(options.model, options.dimensions));
  int64_t weight_bytes = 0;
  for (const Value& value : model.graph.values) {
    if (value.constant) weight_bytes += static_cast<int64_t>(value.elements<float>().size_bytes());
  }
  // Only a file whose weights are stored beside it is smaller than they are.
  if (weight_bytes > 2 * model.size) model.size += weight_bytes;
  return At(options.model.string(), Optimize(model.graph));
}

}  // namespace

Result<ModelFile> OpenModel(const Options& options) {
  const std::string path = options.model.string();
  TARE_ASSIGN_OR_RETURN(const format::MappedFile file, At(path, format::MappedFile::Open(path)));
  ModelFile model{.size = std::ssize(file.bytes())};
  if (format::HasIdentifier(file.bytes()) || options.model.extension() == ".tare") {
    TARE_RETURN_IF_ERROR(At(path, ReadTare(file.bytes(), options, model)));
  } else {
    TARE_RETURN_IF_ERROR(ReadOnnx(options, model));
  }
  if (options.preprocess.empty()) return model;
  for (Port& input : model.graph.inputs) {
    TARE_ASSIGN_OR_RETURN(
        input.preprocessing,
        ResolvePreprocessing(options.preprocess,
                             {input.name, model.graph.values[input.value].shape}));
  }
  return model;
}

Result<Feeder> OpenData(const ModelFile& model, const std::filesystem::path& path,
                        DataOptions::Split split, const Options& options) {
  // The importer has already fixed a float model's dimensions.
  const FeedOptions feed{{split, options.threads},
                         options.batch_size,
                         model.is_tare() ? options.dimensions : DimSizes()};
  TARE_ASSIGN_OR_RETURN(Feeder feeder, Feeder::Open(model.graph, path, feed));
  for (const std::string& note : feeder.layout().notes) fmt::print(stderr, "note: {}\n", note);
  return feeder;
}

EngineKind ChooseEngine(const ModelFile& model, const Options& options) {
  return options.engine.value_or(model.is_tare() ? EngineKind::kRuntime : EngineKind::kFloat);
}

std::string_view NameOf(EngineKind kind) {
  if (kind == EngineKind::kRuntime) return "runtime";
  return kind == EngineKind::kSim ? "sim" : "float";
}

Result<std::unique_ptr<Engine>> OpenEngine(const ModelFile& model, const Options& options) {
  const EngineKind kind = ChooseEngine(model, options);
  if (kind == EngineKind::kFloat && model.is_tare()) {
    return InvalidArgument(
        fmt::format("{}: a .tare file holds no float weights; for --engine float, pass the model "
                    "it was made from",
                    options.model.string()));
  }
  if (kind != EngineKind::kFloat && !model.is_tare()) {
    return InvalidArgument(
        fmt::format("{}: this is a float model, and --engine {} needs a .tare file; make one with "
                    "`tare calibrate`",
                    options.model.string(), NameOf(kind)));
  }
  if (kind == EngineKind::kRuntime)
    return MakeRuntimeEngine(model.tare, model.graph, options.threads);
  return MakeTorchEngine(model.graph);
}

}  // namespace tare::cli
