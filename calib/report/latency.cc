#include "calib/report/latency.h"

#include <algorithm>
#include <chrono>
#include <vector>

namespace tare {

Result<Latency> MeasureLatency(const std::function<Status()>& call, double seconds) {
  using Clock = std::chrono::steady_clock;
  constexpr int kWarmUpRuns = 2;
  constexpr size_t kFewestRuns = 5;
  constexpr size_t kMostRuns = 1'000'000;

  for (int run = 0; run < kWarmUpRuns; ++run) TARE_RETURN_IF_ERROR(call());
  std::vector<double> times;
  double total = 0;
  while (times.size() < kFewestRuns || (total < 1000 * seconds && times.size() < kMostRuns)) {
    const Clock::time_point start = Clock::now();
    TARE_RETURN_IF_ERROR(call());
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    total += times.back();
  }
  std::ranges::sort(times);
  return Latency{times[times.size() / 2], times.front(), times[times.size() * 9 / 10],
                 std::ssize(times)};
}

}  // namespace tare
