#ifndef TARE_CALIB_CLI_COMMANDS_H_
#define TARE_CALIB_CLI_COMMANDS_H_

#include <nlohmann/json.hpp>
#include <string>

#include "calib/api/commands.h"
#include "calib/cli/options.h"
#include "sdk/base/errors.h"

namespace tare::cli {

using Json = nlohmann::ordered_json;

// A command's result, for people and for programs.
struct Answer {
  std::string text;
  Json json;
  // What failed, if the command is a check.
  std::string failed_check;
  // The signal that stopped it, if one did.
  int signal = 0;
};

Result<Answer> Demo(const Options& options);
Result<Answer> Inspect(const Options& options);
Result<Answer> Calibrate(const Options& options);
Result<Answer> Train(const Options& options);
Result<Answer> Run(const Options& options);
Result<Answer> Eval(const Options& options);
Result<Answer> Validate(const Options& options);
Result<Answer> Bench(const Options& options);
Result<Answer> Export(const Options& options);
Result<Answer> Doctor(const Options& options);

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_COMMANDS_H_
