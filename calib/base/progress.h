#ifndef TARE_CALIB_BASE_PROGRESS_H_
#define TARE_CALIB_BASE_PROGRESS_H_

#include <cstdint>
#include <string>
#include <utility>

#include "calib/base/messages.h"

namespace tare {

// Reports an activity's progress for as long as it lives.
class ProgressMeter {
 public:
  ProgressMeter(std::string activity, int64_t total)
      : activity_(std::move(activity)), total_(total) {
    Advance(0);
  }
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter() { SendProgress({activity_, done_, total_, /*ended=*/true}); }

  void Advance(int64_t count) { SendProgress({activity_, done_ += count, total_}); }

 private:
  std::string activity_;
  int64_t total_;
  int64_t done_ = 0;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_PROGRESS_H_
