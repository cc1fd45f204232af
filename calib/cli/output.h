#ifndef TARE_CALIB_CLI_OUTPUT_H_
#define TARE_CALIB_CLI_OUTPUT_H_

#include <cstdint>

#include "calib/cli/options.h"
#include "calib/data/output_file.h"

namespace tare::cli {

enum class OutputKind : uint8_t { kTare, kNpz };

// Prepares the file that -o names. Refuses a name that promises another format, and
// one that would destroy a file of another kind, such as a model's external weights.
Result<OutputFile> CreateOutput(const Options& options, OutputKind kind);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_OUTPUT_H_
