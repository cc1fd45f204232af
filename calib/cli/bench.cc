#include "calib/cli/commands.h"
#include "calib/cli/inputs.h"
#include "calib/cli/runtime_latency.h"
#include "calib/report/text.h"
#include "sdk/runtime/tare.h"

namespace tare::cli {

Result<Answer> Bench(const Options& options) {
  TARE_ASSIGN_OR_RETURN(const ModelFile model, OpenModel(options));
  if (!model.is_tare()) {
    return InvalidArgument(options.model.string() +
                           ": this is a float model, and bench times a .tare file; make one with "
                           "`tare calibrate`");
  }
  TARE_ASSIGN_OR_RETURN(const Latency latency, MeasureRuntime(model.tare, options.dimensions,
                                                              options.threads, options.seconds));
  return Answer{FormatTable({
                    {"median", FormatMilliseconds(latency.median_ms)},
                    {"fastest", FormatMilliseconds(latency.min_ms)},
                    {"90th percentile", FormatMilliseconds(latency.p90_ms)},
                    {"runs", std::to_string(latency.runs)},
                    {"threads", std::to_string(options.threads)},
                    {"instruction set", tare_instruction_set()},
                }),
                {
                    {"median_ms", latency.median_ms},
                    {"min_ms", latency.min_ms},
                    {"p90_ms", latency.p90_ms},
                    {"runs", latency.runs},
                    {"threads", options.threads},
                    {"instruction_set", tare_instruction_set()},
                }};
}

}  // namespace tare::cli
