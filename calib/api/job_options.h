#ifndef TARE_CALIB_API_JOB_OPTIONS_H_
#define TARE_CALIB_API_JOB_OPTIONS_H_

#include <filesystem>

#include "calib/api/options.h"
#include "calib/qat/checkpoint/checkpoint.h"

namespace tare {

// All that a run of Calibrate or Train was given.
struct JobOptions : QuantizeOptions {
  SearchOptions search;
  CallOptions call;
  std::filesystem::path checkpoint;
  bool trains = false;
  // Of the checkpoint that it goes on from.
  std::optional<Origin> resumed;

  // A run is exact only if it goes on as it began. The origin's data has a mark for each way that
  // is newer than the first.
  static constexpr std::string_view kCalibratedApart = " (calibrated apart)";
  static constexpr std::string_view kRepairedFrom = " (repaired from recipe ";
  // It sorted images as text, and calibrated on the held-out samples too.
  bool resumes_old_run() const {
    return resumed && resumed->data.find(kCalibratedApart) == std::string::npos;
  }
  // Its calibration left no sample out, and changed no precision.
  bool resumes_unrepaired_run() const {
    return resumed && resumed->data.find(kRepairedFrom) == std::string::npos;
  }

  WorkerGroup& group() const { return workers != nullptr ? *workers : WorkerGroup::Solo(); }
};

}  // namespace tare

#endif  // TARE_CALIB_API_JOB_OPTIONS_H_
