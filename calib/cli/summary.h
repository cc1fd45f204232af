#ifndef TARE_CALIB_CLI_SUMMARY_H_
#define TARE_CALIB_CLI_SUMMARY_H_

#include "calib/cli/commands.h"

namespace tare::cli {

Answer Present(const QuantizationOutcome& outcome);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_SUMMARY_H_
