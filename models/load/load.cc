#include "models/load/load.h"

#include <fmt/format.h>

#include <string>

#include "models/attention/fuse.h"
#include "models/attention/kv_cache.h"
#include "models/load/file_kind.h"
#include "models/onnx/import.h"
#include "models/passes/optimize.h"
#include "models/tflite/import.h"
#include "sdk/format/mapped_file.h"

namespace tare {

namespace {

Status RewriteAttention(Graph& graph, const importing::Options& options) {
  if (options.kv_cache > 0) return At("--kv-cache", attention::AddKvCache(graph, options.kv_cache));
  if (!options.fuse_attention) return {};
  TARE_RETURN_IF_ERROR(attention::FuseAttention(graph));
  if (HasFusedAttention(graph)) return {};
  return Unsupported(
      "--fuse-attention: the model has no attention in which each token sees all others, without a "
      "bias; leave the flag out, or pass --kv-cache for a decoder");
}

Result<FloatFile> Load(const std::filesystem::path& path, const importing::Options& options) {
  const std::string name = path.string();
  TARE_ASSIGN_OR_RETURN(const format::MappedFile file, At(name, format::MappedFile::Open(name)));
  FloatFile loaded{.bytes = std::ssize(file.bytes())};
  if (HasTfliteIdentifier(file.bytes()) || path.extension() == ".tflite") {
    loaded.format = "tflite";
    TARE_ASSIGN_OR_RETURN(loaded.graph, At(name, ImportTflite(file.bytes(), options)));
  } else {
    loaded.format = "onnx";
    int64_t external_bytes = 0;
    TARE_ASSIGN_OR_RETURN(loaded.graph, ImportOnnx(path, options, &external_bytes));
    loaded.bytes += external_bytes;
  }
  TARE_RETURN_IF_ERROR(At(name, Optimize(loaded.graph)));
  TARE_RETURN_IF_ERROR(At(name, RewriteAttention(loaded.graph, options)));
  return loaded;
}

}  // namespace

Result<FloatFile> LoadFloatFile(const std::filesystem::path& path,
                                const importing::Options& options) {
  Result<FloatFile> loaded = Load(path, options);
  if (loaded.ok()) return loaded;
  return ExplainRefusedModel(path, loaded.status());
}

Status ExplainRefusedModel(const std::filesystem::path& path, const Status& refusal) {
  const std::optional<FileKind> kind = RecogniseFile(path);
  if (!kind) return refusal;
  return InvalidModel(fmt::format("{}: this is {}, not an ONNX, TFLite or .tare model; {}",
                                  path.string(), kind->name, kind->remedy));
}

}  // namespace tare
