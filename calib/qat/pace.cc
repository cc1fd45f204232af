#include "calib/qat/pace.h"

#include <algorithm>
#include <limits>

namespace tare::qat {

Pace JudgePace(const Timetable& timetable, std::span<const double> losses,
               std::span<const double> held_out_losses) {
  // Rounding makes the loss rise somewhat at any useful rate, until the rate falls.
  constexpr double kMostRise = 1.5;
  constexpr double kLeastGain = 0.01;
  Pace pace;
  int64_t first = 0;
  for (const int64_t end : timetable.cycle_ends()) {
    const int64_t last = timetable.EpochsIn(end);
    const double start = std::ranges::min(held_out_losses.first(first + 1));
    double lowest = std::numeric_limits<double>::infinity();
    for (int64_t epoch = first + 1; epoch <= last; ++epoch) {
      if (epoch == std::ssize(losses)) return pace;
      const bool has_risen =
          losses[epoch] > kMostRise * lowest && held_out_losses[epoch] > kMostRise * start;
      if (has_risen) pace.rate_share /= 2;
      lowest = has_risen ? losses[epoch] : std::min(lowest, losses[epoch]);
    }
    if (end == timetable.steps()) break;
    // The first cycle is a trial of the rates.
    if (held_out_losses[last] > start) pace.rate_share /= 3;
    pace.has_converged =
        first > 0 && std::ranges::min(held_out_losses.first(last + 1)) >= (1 - kLeastGain) * start;
    if (pace.has_converged) break;
    first = last;
  }
  return pace;
}

}  // namespace tare::qat
