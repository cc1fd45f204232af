#include <fmt/format.h>

#include "calib/base/text.h"
#include "calib/cli/commands.h"

namespace tare::cli {

Result<Answer> Export(const Options& options) {
  TARE_ASSIGN_OR_RETURN(const ExportOutcome found,
                        tare::Export(options.model, options.output, options.call));
  return Answer{
      fmt::format(
          "Wrote {}: {}, {}{}.\nOther runtimes round in their own way, so check "
          "its accuracy there.\n",
          options.output.string(), found.format == "onnx" ? "ONNX QDQ" : "quantized TFLite",
          FormatBytes(found.bytes),
          found.float_ops > 0 ? ", with " + FormatCount(found.float_ops, "float layer") : ""),
      {{"output", options.output.string()},
       {"format", found.format},
       {"bytes", found.bytes},
       {"float_ops", found.float_ops},
       {"fixed_dimensions", found.fixed_dimensions}}};
}

}  // namespace tare::cli
