#ifndef TARE_CALIB_CLI_SUMMARY_H_
#define TARE_CALIB_CLI_SUMMARY_H_

#include <optional>

#include "calib/cli/commands.h"
#include "calib/base/interface/outcome.h"
#include "calib/base/output_file.h"

namespace tare::cli {

// Also prints what looks wrong, each with what to try.
Answer Present(const Outcome& outcome);
// The same, and writes the page of --report, if that is given.
Result<Answer> Present(const Outcome& outcome, std::optional<OutputFile>& report);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_SUMMARY_H_
