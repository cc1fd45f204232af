#ifndef TARE_CALIB_API_JOB_OPTIONS_H_
#define TARE_CALIB_API_JOB_OPTIONS_H_

#include <filesystem>

#include "calib/api/options.h"

namespace tare {

// All that a run of Calibrate or Train was given.
struct JobOptions : QuantizeOptions {
  SearchOptions search;
  CallOptions call;
  std::filesystem::path checkpoint;
  // The checkpoint is from when images were sorted as text, and calibration saw the held-out
  // samples. It is exact only if it goes on that way.
  bool resumes_old_run = false;

  WorkerGroup& group() const { return workers != nullptr ? *workers : WorkerGroup::Solo(); }
};

}  // namespace tare

#endif  // TARE_CALIB_API_JOB_OPTIONS_H_
