#ifndef TARE_CALIB_API_JOB_FILES_H_
#define TARE_CALIB_API_JOB_FILES_H_

#include <optional>

#include "calib/cli/options.h"
#include "calib/base/result_file.h"

namespace tare::cli {

// Prepares the file that -o names.
Result<OutputFile> CreateOutput(const Options& options, ResultKind kind);

// The files that calibrate and train write, as far as the options ask for them.
struct JobFiles {
  static Result<JobFiles> Create(const Options& options);

  std::optional<OutputFile> model;
  std::optional<OutputFile> report;
  // Of a search.
  std::optional<OutputFile> recipe;
};

}  // namespace tare::cli

#endif  // TARE_CALIB_API_JOB_FILES_H_
