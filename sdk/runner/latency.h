#ifndef TARE_SDK_RUNNER_LATENCY_H_
#define TARE_SDK_RUNNER_LATENCY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "sdk/base/errors.h"
#include "tare/tare_cc.h"

namespace tare::runner {

struct Latency {
  double median_ms = 0;
  double min_ms = 0;
  double p90_ms = 0;
  int64_t runs = 0;
};

struct Repeats {
  size_t warm_ups = 2;
  size_t fewest = 5;
  // Comes before each call, and is not timed.
  std::function<Status()> prepare = [] { return Status(); };
};

// Warms `call` up, then times it for about `seconds`.
Result<Latency> MeasureLatency(const std::function<Status()>& call, double seconds,
                               const Repeats& repeats = {});

// Times filling an empty key-value cache with so many generated tokens. It leaves them there, and
// the context sized for one more.
Result<Latency> MeasurePrompt(Context& context, size_t tokens, double seconds);

// Times whole calls of a model, on generated inputs. Each input and output is
// passed in its own type. A key-value cache stays close to the length that it has.
Result<Latency> MeasureCalls(Context& context, double seconds);

// The median milliseconds of each layer, over runs on generated inputs for about
// `seconds`.
Result<std::vector<double>> MeasureLayers(Context& context, double seconds);

}  // namespace tare::runner

#endif  // TARE_SDK_RUNNER_LATENCY_H_
