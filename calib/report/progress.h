#ifndef TARE_CALIB_REPORT_PROGRESS_H_
#define TARE_CALIB_REPORT_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <string>

namespace tare {

// A bar on stderr, if that is a terminal. It erases itself at the end.
class ProgressBar {
 public:
  ProgressBar(std::string activity, int64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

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

#endif  // TARE_CALIB_REPORT_PROGRESS_H_
