#include "models/onnx/export.h"

#include <fmt/format.h>

#include <array>

#include "calib/api/call.h"
#include "calib/api/commands.h"
#include "calib/api/model_file.h"
#include "calib/base/result_file.h"
#include "calib/data/images/preprocess_options.h"
#include "calib/verify/precision.h"
#include "models/tflite/export.h"

namespace tare {
namespace {

Result<ExportOutcome> ExportModel(const ModelSource& source, const std::filesystem::path& output) {
  const bool is_onnx = output.extension() == ".onnx";
  if (!is_onnx && output.extension() != ".tflite") {
    return InvalidArgument(
        fmt::format("cannot write '{}': its name chooses the format, so end it in .onnx or .tflite",
                    output.string()));
  }
  TARE_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(output, std::array{source.path}));
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenTareModel(source));
  if (HasFusedAttention(model.graph)) {
    return Unsupported(model.name() +
                       ": only Tare's runtime has its attention; to export the model, make it "
                       "without --kv-cache and --fuse-attention");
  }
  TARE_ASSIGN_OR_RETURN(
      const exporting::Exported exported,
      At(model.name(), (is_onnx ? ExportOnnx : ExportTflite)(model.graph, model.dimensions())));
  if (!MayReplace(output, is_onnx ? IsOnnxExport : IsTfliteExport)) {
    return InvalidArgument(fmt::format(
        "cannot write '{}': it holds a model that Tare did not export, which would be lost; "
        "choose another name, such as '{}_int8{}'",
        output.string(), (output.parent_path() / output.stem()).string(),
        output.extension().string()));
  }
  TARE_RETURN_IF_ERROR(file.Write(exported.file));
  TARE_RETURN_IF_ERROR(file.Commit());

  for (const auto& [name, size] : exported.fixed) {
    if (source.dimensions.contains(name)) continue;
    LogNote("dimension '{0}' is fixed at {1}; --dim {0}=N sets another size", name, size);
  }
  for (const Port& input : model.graph.inputs) {
    if (!input.preprocessing) continue;
    LogNote("the app must prepare input '{}' itself: {}", input.name,
            Describe(*input.preprocessing));
  }
  return ExportOutcome{is_onnx ? "onnx" : "tflite",
                       std::ssize(exported.file),
                       CountFloatOps(model.graph),
                       {exported.fixed.begin(), exported.fixed.end()}};
}

}  // namespace

Result<ExportOutcome> Export(const ModelSource& model, const std::filesystem::path& output,
                             const CallOptions& call) {
  return RunCommand(call, CountCores(),
                    [&](const CallOptions& /*completed*/) { return ExportModel(model, output); });
}

}  // namespace tare
