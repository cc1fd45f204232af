#ifndef TARE_CALIB_CLI_SUMMARY_H_
#define TARE_CALIB_CLI_SUMMARY_H_

#include "calib/cli/commands.h"
#include "calib/cli/outcome.h"

namespace tare::cli {

// Also prints what looks wrong, each with what to try.
Answer Present(const Outcome& outcome);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_SUMMARY_H_
