#include "calib/api/model_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "calib/data/folders/classes.h"
#include "calib/base/messages.h"
#include "models/load/load.h"
#include "models/serialize/serialize.h"
#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"

namespace tare::cli {
namespace {

Status CheckDimensions(const Graph& graph, const DimSizes& wanted) {
  for (const auto& [name, size] : wanted) {
    if (graph.default_sizes.contains(name)) continue;
    const std::string own = fmt::to_string(fmt::join(graph.default_sizes | std::views::keys, ", "));
    return InvalidArgument(fmt::format("--dim {}={} names no dimension of the model, which has {}",
                                       name, size, own.empty() ? "only fixed sizes" : own));
  }
  return {};
}

Status ReadTare(std::span<const std::byte> bytes, const Options& options, ModelFile& model) {
  if (!options.outputs.empty()) {
    return InvalidArgument(
        "--outputs cuts a float model; pass it to `tare calibrate` or `tare train`");
  }
  model.size = std::ssize(bytes);
  model.tare.assign(bytes.begin(), bytes.end());
  TARE_ASSIGN_OR_RETURN(model.graph, Deserialize(model.tare));
  return CheckDimensions(model.graph, options.dimensions);
}

Status ReadFloat(const Options& options, ModelFile& model) {
  TARE_ASSIGN_OR_RETURN(FloatFile file,
                        LoadFloatFile(options.model, {options.dimensions, options.outputs}));
  model = {.graph = std::move(file.graph), .format = file.format, .size = file.bytes};
  return {};
}

Status SetPreprocessing(const Options& options, Graph& graph) {
  for (Port& input : graph.inputs) {
    TARE_ASSIGN_OR_RETURN(
        const Preprocessing stated,
        ResolvePreprocessing(options.preprocess, {input.name, graph.values[input.value].shape}));
    if (input.preprocessing && Describe(*input.preprocessing) != Describe(stated)) {
      LogNote("{}: the flags replace the stored preprocessing ({}) with: {}",
           options.model.string(), Describe(*input.preprocessing), Describe(stated));
    }
    input.preprocessing = stated;
  }
  return {};
}

std::string_view NameOf(EngineKind kind) {
  if (kind == EngineKind::kRuntime) return "runtime";
  return kind == EngineKind::kSim ? "sim" : "float";
}

}  // namespace

Result<ModelFile> OpenModel(const Options& options) {
  ModelFile model;
  const auto file = format::MappedFile::Open(options.model.string());
  if (file.ok() && (format::HasIdentifier(file->bytes()) || options.model.extension() == ".tare")) {
    const Status status = At(options.model.string(), ReadTare(file->bytes(), options, model));
    if (!status.ok()) return ExplainRefusedModel(options.model, status);
  } else {
    TARE_RETURN_IF_ERROR(ReadFloat(options, model));
  }
  if (!options.preprocess.empty()) TARE_RETURN_IF_ERROR(SetPreprocessing(options, model.graph));
  return model;
}

Result<ModelFile> OpenTareModel(const Options& options) {
  TARE_ASSIGN_OR_RETURN(ModelFile model, OpenModel(options));
  if (model.is_tare()) return model;
  return InvalidArgument(
      options.model.string() +
      ": this is a float model, and the command needs a .tare file; make one with "
      "`tare calibrate`");
}

Result<Feeder> OpenData(const ModelFile& model, const std::filesystem::path& path,
                        DataOptions::Split split, const Options& options) {
  // The importer has already fixed a float model's dimensions.
  FeedOptions feed{
      {split, options.threads, !options.preprocess.empty(), {}, options.resumes_old_run},
      options.batch_size,
      model.is_tare() ? options.dimensions : DimSizes()};
  if (!options.classes.empty()) {
    TARE_ASSIGN_OR_RETURN(feed.data.class_list,
                          At(options.classes.string(), ReadClassList(options.classes)));
  }
  TARE_ASSIGN_OR_RETURN(Feeder feeder, Feeder::Open(model.graph, path, feed));
  for (const std::string& note : feeder.layout().notes) {
    LogNote("{}: {}", path.string(), note);
  }
  if (!options.classes.empty() && feeder.layout().has_labels &&
      feeder.layout().class_names.empty()) {
    LogNote("{}: the labels are class numbers already, so --classes is not used",
         path.string());
  }
  if (const std::string& problem = feeder.layout().label_problem; !problem.empty()) {
    LogNote("{}: the labels cannot be used: {}", path.string(), problem);
  }
  return feeder;
}

Result<OpenedEngine> OpenEngine(const ModelFile& model, const Options& options) {
  const EngineKind kind =
      options.engine.value_or(model.is_tare() ? EngineKind::kRuntime : EngineKind::kFloat);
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
  OpenedEngine opened{.name = NameOf(kind)};
  if (kind != EngineKind::kRuntime || options.device == DeviceChoice::kCuda) {
    TARE_ASSIGN_OR_RETURN(opened.device, ChooseDevice(options));
  }
  if (kind != EngineKind::kRuntime) {
    opened.engine = MakeTorchEngine(model.graph, opened.device.device);
    return opened;
  }
  if (options.device == DeviceChoice::kCuda) {
    opened.device = {c10::kCPU, "the runtime uses no GPU; --engine sim does"};
  }
  TARE_ASSIGN_OR_RETURN(opened.engine, MakeRuntimeEngine(model.tare, model.graph, options.threads));
  return opened;
}

}  // namespace tare::cli
