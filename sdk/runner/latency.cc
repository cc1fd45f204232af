#include "sdk/runner/latency.h"

#include <algorithm>
#include <chrono>
#include <variant>
#include <vector>

#include "sdk/format/self_test.h"

namespace tare::runner {
namespace {

using Buffer = std::variant<std::vector<int8_t>, std::vector<float>>;

Buffer GenerateBuffer(const tare_tensor& tensor, size_t index) {
  std::vector<int8_t> codes = format::GenerateInput(/*seed=*/0, index, tensor.element_count);
  if (tensor.type == TARE_INT8) return codes;
  std::vector<float> values;
  for (const int8_t code : codes) values.push_back(Dequantize(code, format::kFloatInputGrid));
  return values;
}

}  // namespace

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
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  while (const tare_tensor* input = context.input(inputs.size())) {
    inputs.push_back(GenerateBuffer(*input, inputs.size()));
  }
  while (const tare_tensor* output = context.output(outputs.size())) {
    outputs.push_back(GenerateBuffer(*output, outputs.size()));
  }

  const auto call = [&]() -> Status {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto set = [&](const auto& buffer) {
        return context.SetInput(context.input(i)->name, buffer);
      };
      TARE_RETURN_IF_ERROR(std::visit(set, inputs[i]));
    }
    TARE_RETURN_IF_ERROR(context.Run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto get = [&](auto& buffer) {
        return context.GetOutput(context.output(i)->name, buffer);
      };
      TARE_RETURN_IF_ERROR(std::visit(get, outputs[i]));
    }
    return {};
  };
  return MeasureLatency(call, seconds);
}

}  // namespace tare::runner
