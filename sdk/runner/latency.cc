#include "sdk/runner/latency.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "sdk/format/self_test.h"

namespace tare::runner {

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

Result<Latency> MeasureCalls(Context& context, double seconds) {
  std::vector<std::vector<int8_t>> inputs;
  std::vector<std::vector<int8_t>> outputs;
  while (const tare_tensor* input = context.input(inputs.size())) {
    inputs.push_back(format::GenerateInput(/*seed=*/0, inputs.size(), input->element_count));
  }
  while (const tare_tensor* output = context.output(outputs.size())) {
    outputs.emplace_back(output->element_count);
  }

  const auto call = [&]() -> Status {
    for (size_t i = 0; i < inputs.size(); ++i) {
      TARE_RETURN_IF_ERROR(context.SetInput(context.input(i)->name, inputs[i]));
    }
    TARE_RETURN_IF_ERROR(context.Run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      TARE_RETURN_IF_ERROR(context.GetOutput(context.output(i)->name, outputs[i]));
    }
    return {};
  };
  return MeasureLatency(call, seconds);
}

}  // namespace tare::runner
