#ifndef TARE_CALIB_BASE_PROGRESS_H_
#define TARE_CALIB_BASE_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <string>

namespace tare {

// A bar on stderr, if that is a terminal. It erases itself at the end.
class ProgressMeter {
 public:
  ProgressMeter(std::string activity, int64_t total);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  void Advance(int64_t count);

 private:
  using Clock = std::chrono::steady_clock;

  void Draw();

  std::string activity_;
  int64_t total_;
  int64_t done_ = 0;
  bool visible_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace tare

#endif  // TARE_CALIB_BASE_PROGRESS_H_
