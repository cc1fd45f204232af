#include "calib/cli/progress_bar.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace tare::cli {

void ProgressBar::operator()(const Progress& progress) {
  constexpr int64_t kWidth = 30;
  const auto& [activity, done, total, ended] = progress;
  const Clock::time_point now = Clock::now();
  if (done == 0) start_ = now;
  if (!ended && done > 0 && now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  std::string line;
  if (!ended) {
    const std::string filled(done * kWidth / std::max<int64_t>(total, 1), '#');
    line = fmt::format("{} [{:.<{}}] {}/{}", activity, filled, kWidth, done, total);
  }
  if (!ended && done > 0) {
    const std::chrono::duration<double> left = (now - start_) / done * (total - done);
    line += fmt::format(", {:.0f} s left", left.count());
  }
  std::fputs(("\r" + line + "\033[K").c_str(), stderr);
}

}  // namespace tare::cli
