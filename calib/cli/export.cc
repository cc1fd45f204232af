#include "models/onnx/export.h"

#include <fmt/format.h>

#include <array>

#include "calib/cli/commands.h"
#include "calib/api/model_file.h"
#include "calib/base/result_file.h"
#include "calib/verify/precision.h"
#include "calib/base/messages.h"
#include "calib/base/text.h"
#include "models/tflite/export.h"

namespace tare::cli {

Result<Answer> Export(const Options& options) {
  const bool is_onnx = options.output.extension() == ".onnx";
  if (!is_onnx && options.output.extension() != ".tflite") {
    return InvalidArgument(
        fmt::format("cannot write '{}': its name chooses the format, so end it in .onnx or .tflite",
                    options.output.string()));
  }
  TARE_ASSIGN_OR_RETURN(OutputFile file,
                        OutputFile::Create(options.output, std::array{options.model}));
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenTareModel(options));
  TARE_ASSIGN_OR_RETURN(const exporting::Exported exported,
                        At(options.model.string(),
                           (is_onnx ? ExportOnnx : ExportTflite)(model.graph, options.dimensions)));
  if (!MayReplace(options.output, is_onnx ? IsOnnxExport : IsTfliteExport)) {
    const std::filesystem::path& path = options.output;
    return InvalidArgument(fmt::format(
        "cannot write '{}': it holds a model that Tare did not export, which would be lost; "
        "choose another name, such as '{}_int8{}'",
        path.string(), (path.parent_path() / path.stem()).string(), path.extension().string()));
  }
  TARE_RETURN_IF_ERROR(file.Write(exported.file));
  TARE_RETURN_IF_ERROR(file.Commit());

  for (const auto& [name, size] : exported.fixed) {
    if (options.dimensions.contains(name)) continue;
    LogNote("dimension '{0}' is fixed at {1}; --dim {0}=N sets another size", name, size);
  }
  for (const Port& input : model.graph.inputs) {
    if (!input.preprocessing) continue;
    LogNote("the app must prepare input '{}' itself: {}", input.name,
         Describe(*input.preprocessing));
  }
  const int64_t float_ops = CountFloatOps(model.graph);
  return Answer{fmt::format("Wrote {}: {}, {}{}.\nOther runtimes round in their own way, so check "
                            "its accuracy there.\n",
                            options.output.string(), is_onnx ? "ONNX QDQ" : "int8 TFLite",
                            FormatBytes(std::ssize(exported.file)),
                            float_ops > 0 ? ", with " + FormatCount(float_ops, "float layer") : ""),
                {{"output", options.output.string()},
                 {"format", is_onnx ? "onnx" : "tflite"},
                 {"bytes", exported.file.size()},
                 {"float_ops", float_ops},
                 {"fixed_dimensions", exported.fixed}}};
}

}  // namespace tare::cli
