#include "calib/api/model_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>
#include <utility>

#include "calib/api/model_states.h"
#include "calib/base/messages.h"
#include "calib/data/folders/classes.h"
#include "calib/data/sound/framing.h"
#include "models/graph/states.h"
#include "models/load/load.h"
#include "models/serialize/serialize.h"
#include "sdk/format/mapped_file.h"
#include "sdk/format/reader.h"

namespace tare {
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

Status ReadTare(std::span<const std::byte> bytes, ModelFile& model) {
  if (!model.source.outputs.empty() || !model.source.inputs.empty()) {
    return InvalidArgument(
        fmt::format("{} cuts a float model; pass it to `tare calibrate` or `tare train`",
                    model.source.outputs.empty() ? "--inputs" : "--outputs"));
  }
  model.size = std::ssize(bytes);
  model.tare.assign(bytes.begin(), bytes.end());
  TARE_ASSIGN_OR_RETURN(model.graph, Deserialize(model.tare));
  if ((model.source.kv_cache > 0 && model.source.kv_cache != CacheCapacityOf(model.graph)) ||
      (model.source.fuse_attention && !HasFusedAttention(model.graph))) {
    return InvalidArgument(fmt::format(
        "the file was made without {}; pass the flag to `tare calibrate` or `tare train`",
        model.source.kv_cache > 0 ? "this --kv-cache" : "--fuse-attention"));
  }
  return CheckDimensions(model.graph, model.dimensions());
}

Status ReadFloat(ModelFile& model) {
  TARE_ASSIGN_OR_RETURN(
      FloatFile file, LoadFloatFile(model.source.path,
                                    {model.dimensions(), model.source.outputs, model.source.inputs,
                                     model.source.kv_cache, model.source.fuse_attention}));
  model.graph = std::move(file.graph);
  model.format = file.format;
  model.size = file.bytes;
  return {};
}

Status SetPreprocessing(ModelFile& model) {
  Graph& graph = model.graph;
  for (Port& input : graph.inputs) {
    if (IsStateInput(graph, &input - graph.inputs.data())) continue;
    TARE_ASSIGN_OR_RETURN(const Preprocessing stated,
                          ResolvePreprocessing(model.source.preprocess,
                                               {input.name, graph.values[input.value].shape}));
    if (input.preprocessing && Describe(*input.preprocessing) != Describe(stated)) {
      LogNote("{}: the flags replace the stored preprocessing ({}) with: {}", model.name(),
              Describe(*input.preprocessing), Describe(stated));
    }
    input.preprocessing = stated;
  }
  return {};
}

std::string_view EngineName(EngineKind kind) {
  if (kind == EngineKind::kRuntime) return "runtime";
  return kind == EngineKind::kSim ? "sim" : "float";
}

}  // namespace

Result<ModelFile> OpenModel(const ModelSource& source) {
  for (const auto& [name, size] : source.dimensions) {
    if (size >= 1 && size <= INT32_MAX) continue;
    return InvalidArgument(fmt::format("dimension '{}' is set to {}; give a size from 1 to {}",
                                       name, size, INT32_MAX));
  }
  if (source.kv_cache != 0 && (source.kv_cache < 2 || source.kv_cache > kMaxKeys)) {
    return InvalidArgument(
        fmt::format("--kv-cache is {}; give 2 to {} tokens", source.kv_cache, kMaxKeys));
  }
  if (source.kv_cache > 0 && !source.states.empty())
    return InvalidArgument("a model cannot have both --kv-cache and --state; keep one");
  ModelFile model{source};
  const auto file = format::MappedFile::Open(model.name());
  if (file.ok() && (format::HasIdentifier(file->bytes()) || source.path.extension() == ".tare")) {
    const Status status = At(model.name(), ReadTare(file->bytes(), model));
    if (!status.ok()) return ExplainRefusedModel(source.path, status);
  } else {
    TARE_RETURN_IF_ERROR(ReadFloat(model));
  }
  TARE_RETURN_IF_ERROR(At(model.name(), TieStates(source.states, model)));
  if (!source.preprocess.empty()) TARE_RETURN_IF_ERROR(SetPreprocessing(model));
  if (source.sound.states_framing())
    TARE_RETURN_IF_ERROR(At(model.name(), SetFraming(source.sound, model.graph)));
  return model;
}

Result<ModelFile> OpenFloatModel(const ModelSource& source) {
  TARE_ASSIGN_OR_RETURN(ModelFile model, OpenModel(source));
  if (!model.is_tare()) return model;
  return InvalidArgument(model.name() +
                         ": this is a .tare file; pass the float model that it was made from "
                         "(`tare train` takes this one as --init)");
}

Result<ModelFile> OpenTareModel(const ModelSource& source) {
  TARE_ASSIGN_OR_RETURN(ModelFile model, OpenModel(source));
  if (model.is_tare()) return model;
  return InvalidArgument(
      model.name() +
      ": this is a float model, and the command needs a .tare file; make one with "
      "`tare calibrate`");
}

Result<Feeder> OpenData(const ModelFile& model, const DataSource& data, DataOptions options,
                        c10::Device device) {
  const std::filesystem::path& path = data.path;
  if (path.empty()) return InvalidArgument("no data is named; set the path of its file or folder");
  options.expects_preprocessing = !model.source.preprocess.empty();
  options.resamples = model.source.sound.resample;
  // The importer has already fixed a float model's dimensions.
  FeedOptions feed{std::move(options), data.batch_size,
                   model.is_tare() ? model.dimensions() : DimSizes(), !device.is_cpu()};
  if (!data.classes.empty()) {
    TARE_ASSIGN_OR_RETURN(feed.data.class_list,
                          At(data.classes.string(), ReadClassList(data.classes)));
  }
  TARE_ASSIGN_OR_RETURN(Feeder feeder, Feeder::Open(model.graph, path, feed));
  for (const std::string& note : feeder.layout().notes) {
    LogNote("{}: {}", path.string(), note);
  }
  if (!data.classes.empty() && feeder.layout().has_labels && feeder.layout().class_names.empty()) {
    LogNote("{}: the labels are class numbers already, so --classes is not used", path.string());
  }
  if (const std::string& problem = feeder.layout().label_problem; !problem.empty()) {
    LogNote("{}: the labels cannot be used: {}", path.string(), problem);
  }
  TARE_RETURN_IF_ERROR(CloseLoop(model, feeder));
  return feeder;
}

Result<OpenedEngine> OpenEngine(const ModelFile& model, std::optional<EngineKind> asked,
                                const CallOptions& call) {
  const EngineKind kind =
      asked.value_or(model.is_tare() ? EngineKind::kRuntime : EngineKind::kFloat);
  if (kind == EngineKind::kFloat && model.is_tare()) {
    return InvalidArgument(
        fmt::format("{}: a .tare file holds no float weights; for --engine float, pass the model "
                    "it was made from",
                    model.name()));
  }
  if (kind != EngineKind::kFloat && !model.is_tare()) {
    return InvalidArgument(
        fmt::format("{}: this is a float model, and --engine {} needs a .tare file; make one with "
                    "`tare calibrate`",
                    model.name(), EngineName(kind)));
  }
  OpenedEngine opened{.name = EngineName(kind)};
  if (kind != EngineKind::kRuntime || call.device == DeviceChoice::kCuda) {
    TARE_ASSIGN_OR_RETURN(opened.device, ChooseDevice(call.device));
  }
  if (kind != EngineKind::kRuntime) {
    opened.engine = MakeTorchEngine(model.graph, opened.device.device);
    return opened;
  }
  if (call.device == DeviceChoice::kCuda) {
    opened.device = {c10::kCPU, "the runtime uses no GPU; --engine sim does"};
  }
  TARE_ASSIGN_OR_RETURN(opened.engine, MakeRuntimeEngine(model.tare, model.graph, call.threads));
  return opened;
}

}  // namespace tare
