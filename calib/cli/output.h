#ifndef TARE_CALIB_CLI_OUTPUT_H_
#define TARE_CALIB_CLI_OUTPUT_H_

#include <array>

#include "calib/cli/options.h"
#include "calib/data/result_file.h"

namespace tare::cli {

// Prepares the file that -o names.
inline Result<OutputFile> CreateOutput(const Options& options, ResultKind kind) {
  return CreateResultFile(options.output, kind,
                          std::array{options.model, options.data, options.eval_data, options.init});
}

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_OUTPUT_H_
