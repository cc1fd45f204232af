#include "sdk/runner/latency.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <variant>
#include <vector>

#include "sdk/format/self_test.h"

namespace tare::runner {
namespace {

using Buffer = std::variant<std::vector<int8_t>, std::vector<int16_t>, std::vector<float>,
                            std::vector<int64_t>>;

Buffer GenerateBuffer(const tare_tensor& tensor, size_t index) {
  if (tensor.only_value != nullptr) return std::vector(tensor.element_count, *tensor.only_value);
  if (tensor.type == TARE_INT32 || tensor.type == TARE_INT64) {
    return format::GenerateIntegers(/*seed=*/0, index, tensor.element_count,
                                    static_cast<uint32_t>(tensor.index_limit));
  }
  std::vector<int8_t> codes = format::GenerateInput(/*seed=*/0, index, tensor.element_count);
  if (tensor.type == TARE_INT8) return codes;
  if (tensor.type == TARE_INT16) return std::vector<int16_t>(codes.begin(), codes.end());
  std::vector<float> values;
  for (const int8_t code : codes) values.push_back(Dequantize(code, format::kFloatInputGrid));
  return values;
}

std::vector<Buffer> GenerateInputs(const Context& context) {
  std::vector<Buffer> inputs;
  while (const tare_tensor* input = context.input(inputs.size())) {
    inputs.push_back(GenerateBuffer(*input, inputs.size()));
  }
  return inputs;
}

Status SetInputs(Context& context, const std::vector<Buffer>& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (context.input(i)->tied_to != nullptr) continue;
    const auto set = [&](const auto& buffer) {
      return context.SetInput(context.input(i)->name, buffer);
    };
    TARE_RETURN_IF_ERROR(std::visit(set, inputs[i]));
  }
  return {};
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
  const std::vector<Buffer> inputs = GenerateInputs(context);
  std::vector<Buffer> outputs;
  while (const tare_tensor* output = context.output(outputs.size())) {
    outputs.push_back(GenerateBuffer(*output, outputs.size()));
  }

  const auto call = [&]() -> Status {
    TARE_RETURN_IF_ERROR(SetInputs(context, inputs));
    TARE_RETURN_IF_ERROR(context.Run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (context.output(i)->tied_to != nullptr) continue;
      const auto get = [&](auto& buffer) {
        buffer.resize(context.output(i)->element_count);
        return context.GetOutput(context.output(i)->name, buffer);
      };
      TARE_RETURN_IF_ERROR(std::visit(get, outputs[i]));
    }
    return {};
  };
  return MeasureLatency(call, seconds);
}

Result<std::vector<double>> MeasureLayers(Context& context, double seconds) {
  // Only the latest runs count, which bounds the memory.
  constexpr size_t kMostKept = 1001;
  TARE_RETURN_IF_ERROR(SetInputs(context, GenerateInputs(context)));
  std::vector<std::deque<double>> times;
  while (context.layer(times.size()) != nullptr) times.emplace_back();

  const auto call = [&]() -> Status {
    TARE_RETURN_IF_ERROR(context.Profile());
    for (size_t i = 0; i < times.size(); ++i) {
      if (times[i].size() == kMostKept) times[i].pop_front();
      times[i].push_back(1000 * context.layer(i)->seconds);
    }
    return {};
  };
  TARE_RETURN_IF_ERROR(MeasureLatency(call, seconds).status());
  std::vector<double> medians;
  for (std::deque<double>& layer : times) {
    std::ranges::sort(layer);
    medians.push_back(layer[layer.size() / 2]);
  }
  return medians;
}

}  // namespace tare::runner
