#ifndef TARE_CALIB_REPORT_LATENCY_H_
#define TARE_CALIB_REPORT_LATENCY_H_

#include <cstdint>
#include <functional>

#include "sdk/base/errors.h"

namespace tare {

struct Latency {
  double median_ms = 0;
  double min_ms = 0;
  double p90_ms = 0;
  int64_t runs = 0;
};

// Warms `call` up, then times it for about `seconds`, and at least five times.
Result<Latency> MeasureLatency(const std::function<Status()>& call, double seconds);

}  // namespace tare

#endif  // TARE_CALIB_REPORT_LATENCY_H_
