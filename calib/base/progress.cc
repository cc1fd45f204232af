#include "calib/base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace tare {

ProgressMeter::ProgressMeter(std::string activity, int64_t total)
    : activity_(std::move(activity)), total_(total), visible_(isatty(STDERR_FILENO) != 0) {
  Draw();
}

ProgressMeter::~ProgressMeter() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressMeter::Advance(int64_t count) {
  done_ += count;
  if (Clock::now() - drawn_ >= std::chrono::milliseconds(100)) Draw();
}

void ProgressMeter::Draw() {
  if (!visible_) return;
  constexpr int64_t kWidth = 30;
  drawn_ = Clock::now();
  const std::string filled(done_ * kWidth / std::max<int64_t>(total_, 1), '#');
  std::string line = fmt::format("\r{} [{:.<{}}] {}/{}", activity_, filled, kWidth, done_, total_);
  if (done_ > 0) {
    const std::chrono::duration<double> left = (drawn_ - start_) / done_ * (total_ - done_);
    line += fmt::format(", {:.0f} s left", left.count());
  }
  std::fputs((line + "\033[K").c_str(), stderr);
}

}  // namespace tare
