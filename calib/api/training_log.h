#ifndef TARE_CALIB_API_TRAINING_LOG_H_
#define TARE_CALIB_API_TRAINING_LOG_H_

#include <chrono>
#include <optional>

#include "calib/base/interface/training.h"
#include "calib/base/progress.h"

namespace tare {

// Says how long a run should take, and shows the progress and the losses of each epoch.
class TrainingLog {
 public:
  void Add(const TrainingProgress& progress);

 private:
  void Forecast(const TrainingProgress& progress);

  std::optional<ProgressMeter> meter_;
  // Of this epoch.
  double losses_ = 0;
  double steps_ = 0;
  // Of this process.
  int64_t steps_seen_ = 0;
  std::chrono::steady_clock::time_point timed_since_;
};

}  // namespace tare

#endif  // TARE_CALIB_API_TRAINING_LOG_H_
