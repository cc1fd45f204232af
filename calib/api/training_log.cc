#include "calib/api/training_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "calib/base/messages.h"
#include "calib/base/text.h"

namespace tare {

void TrainingLog::Add(const TrainingProgress& progress) {
  Forecast(progress);
  const int64_t length = progress.steps_per_epoch;
  const int64_t before = progress.steps - 1;
  const std::string epoch =
      fmt::format("epoch {}/{}", before / length + 1, (progress.total_steps + length - 1) / length);
  if (!meter_)
    meter_.emplace(epoch, std::min(length - before % length, progress.total_steps - before));
  meter_->Advance(1);
  losses_ += progress.loss;
  ++steps_;
  if (!progress.held_out_loss) return;
  meter_.reset();
  LogInfo("{}: loss {:.4g}, held out {:.4g}", epoch, losses_ / steps_, *progress.held_out_loss);
  losses_ = steps_ = 0;
}

void TrainingLog::Forecast(const TrainingProgress& progress) {
  // The first steps are slow, since they choose kernels and take memory.
  constexpr int64_t kUntimed = 2;
  constexpr int64_t kTimed = 6;
  const auto now = std::chrono::steady_clock::now();
  if (++steps_seen_ == kUntimed) timed_since_ = now;
  if (steps_seen_ != kUntimed + kTimed) return;
  const int64_t left = progress.total_steps - progress.steps;
  const double minutes = std::chrono::duration<double, std::ratio<60>>(now - timed_since_).count() /
                         kTimed * static_cast<double>(left);
  LogInfo(
      "training for up to {}, which should take {}", FormatCount(progress.total_steps, "step"),
      minutes < 1 ? "less than a minute" : "about " + FormatCount(std::llround(minutes), "minute"));
}

}  // namespace tare
