#ifndef TARE_CALIB_CLI_PROGRESS_BAR_H_
#define TARE_CALIB_CLI_PROGRESS_BAR_H_

#include <chrono>

#include "calib/base/interface/callbacks.h"

namespace tare::cli {

// Draws the latest activity on stderr, and erases it at its end.
class ProgressBar {
 public:
  void operator()(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_;
  Clock::time_point drawn_;
};

}  // namespace tare::cli

#endif  // TARE_CALIB_CLI_PROGRESS_BAR_H_
