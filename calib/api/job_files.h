#ifndef TARE_CALIB_API_JOB_FILES_H_
#define TARE_CALIB_API_JOB_FILES_H_

#include <optional>

#include "calib/api/job_options.h"
#include "calib/base/result_file.h"

namespace tare {

// The files that calibrate and train write, as far as the options ask for them.
struct JobFiles {
  static Result<JobFiles> Create(const JobOptions& options);

  std::optional<OutputFile> model;
  std::optional<OutputFile> report;
  // Of a search.
  std::optional<OutputFile> recipe;
};

}  // namespace tare

#endif  // TARE_CALIB_API_JOB_FILES_H_
