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

Buffer GenerateBuffer(const tare_tensor& tensor, size_t index, size_t count) {
  if (tensor.only_value != nullptr) return std::vector(count, *tensor.only_value);
  if (tensor.type == TARE_INT32 || tensor.type == TARE_INT64) {
    return format::GenerateIntegers(/*seed=*/0, index, count,
                                    static_cast<uint32_t>(tensor.index_limit));
  }
  std::vector<int8_t> codes = format::GenerateInput(/*seed=*/0, index, count);
  if (tensor.type == TARE_INT8) return codes;
  if (tensor.type == TARE_INT16) return std::vector<int16_t>(codes.begin(), codes.end());
  std::vector<float> values;
  for (const int8_t code : codes) values.push_back(Dequantize(code, format::kFloatInputGrid));
  return values;
}

// One call at the context's present sizes, as an app makes it.
class GeneratedCall {
 public:
  explicit GeneratedCall(Context& context) : context_(context) {
    while (const tare_tensor* input = context.input(inputs_.size()))
      inputs_.push_back(GenerateBuffer(*input, inputs_.size(), input->element_count));
    while (const tare_tensor* output = context.output(outputs_.size()))
      outputs_.push_back(GenerateBuffer(*output, outputs_.size(), /*count=*/0));
  }

  Status SetInputs() {
    const bool is_under_way = context_.cache() != nullptr && context_.cache()->tokens > 0;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const tare_tensor& input = *context_.input(i);
      if (input.tied_to != nullptr || (input.is_cached && is_under_way)) continue;
      const auto set = [&](const auto& buffer) { return context_.SetInput(input.name, buffer); };
      TARE_RETURN_IF_ERROR(std::visit(set, inputs_[i]));
    }
    return {};
  }

  Status Make() {
    TARE_RETURN_IF_ERROR(SetInputs());
    TARE_RETURN_IF_ERROR(context_.Run());
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const tare_tensor& output = *context_.output(i);
      if (output.tied_to != nullptr) continue;
      const auto get = [&](auto& buffer) {
        buffer.resize(output.element_count);
        return context_.GetOutput(output.name, buffer);
      };
      TARE_RETURN_IF_ERROR(std::visit(get, outputs_[i]));
    }
    return {};
  }

 private:
  Context& context_;
  std::vector<Buffer> inputs_;
  std::vector<Buffer> outputs_;
};

// Puts a key-value cache back every few calls, and at the end.
Result<Latency> MeasureAtThisLength(Context& context, const std::function<Status()>& call,
                                    double seconds) {
  constexpr size_t kMostGrowth = 16;
  const tare_cache* cache = context.cache();
  if (cache == nullptr) return MeasureLatency(call, seconds);
  std::vector<std::byte> saved(context.state_bytes());
  TARE_RETURN_IF_ERROR(context.SaveState(saved));
  const size_t end = std::min(cache->tokens + kMostGrowth, cache->capacity);
  size_t before = cache->tokens;
  const auto prepare = [&] {
    const size_t growth = cache->tokens - before;
    Status status = cache->tokens + growth <= end ? Status() : context.RestoreState(saved);
    before = cache->tokens;
    return status;
  };
  TARE_ASSIGN_OR_RETURN(const Latency latency, MeasureLatency(call, seconds, {.prepare = prepare}));
  TARE_RETURN_IF_ERROR(context.RestoreState(saved));
  return latency;
}

}  // namespace

Result<Latency> MeasureLatency(const std::function<Status()>& call, double seconds,
                               const Repeats& repeats) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kMostRuns = 1'000'000;

  for (size_t run = 0; run < repeats.warm_ups; ++run) {
    TARE_RETURN_IF_ERROR(repeats.prepare());
    TARE_RETURN_IF_ERROR(call());
  }
  std::vector<double> times;
  double total = 0;
  while (times.size() < repeats.fewest || (total < 1000 * seconds && times.size() < kMostRuns)) {
    TARE_RETURN_IF_ERROR(repeats.prepare());
    const Clock::time_point start = Clock::now();
    TARE_RETURN_IF_ERROR(call());
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    total += times.back();
  }
  std::ranges::sort(times);
  return Latency{times[times.size() / 2], times.front(), times[times.size() * 9 / 10],
                 std::ssize(times)};
}

Result<Latency> MeasurePrompt(Context& context, size_t tokens, double seconds) {
  // The logits of a long prompt would take hundreds of megabytes.
  constexpr size_t kMostAtOnce = 128;
  if (context.cache() == nullptr || context.cache()->dimension == nullptr)
    return InvalidArgument("the model has no key-value cache that takes prompts of any length");
  const char* dimension = context.cache()->dimension;
  const auto feed = [&](size_t calls, size_t length) -> Status {
    if (calls == 0 || length == 0) return {};
    TARE_RETURN_IF_ERROR(context.Resize(dimension, length));
    GeneratedCall call(context);
    for (size_t i = 0; i < calls; ++i) TARE_RETURN_IF_ERROR(call.Make());
    return {};
  };
  const auto prompt = [&]() -> Status {
    TARE_RETURN_IF_ERROR(context.ResetState());
    TARE_RETURN_IF_ERROR(feed(tokens / kMostAtOnce, kMostAtOnce));
    TARE_RETURN_IF_ERROR(feed(1, tokens % kMostAtOnce));
    return context.Resize(dimension, 1);
  };
  TARE_RETURN_IF_ERROR(context.ResetState());
  TARE_RETURN_IF_ERROR(feed(1, 1));
  return MeasureLatency(prompt, seconds, {.warm_ups = 0, .fewest = 1});
}

Result<Latency> MeasureCalls(Context& context, double seconds) {
  GeneratedCall call(context);
  return MeasureAtThisLength(context, [&] { return call.Make(); }, seconds);
}

Result<std::vector<double>> MeasureLayers(Context& context, double seconds) {
  // Only the latest runs count, which bounds the memory.
  constexpr size_t kMostKept = 1001;
  TARE_RETURN_IF_ERROR(GeneratedCall(context).SetInputs());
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
  TARE_RETURN_IF_ERROR(MeasureAtThisLength(context, call, seconds).status());
  std::vector<double> medians;
  for (std::deque<double>& layer : times) {
    std::ranges::sort(layer);
    medians.push_back(layer[layer.size() / 2]);
  }
  return medians;
}

}  // namespace tare::runner
