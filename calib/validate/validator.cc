#include "calib/validate/validator.h"

#include <algorithm>
#include <bit>
#include <future>
#include <utility>

#include "calib/engine/self_test.h"

namespace tare {
namespace {

// Call number `call` of each array.
std::vector<Array> OneCall(std::span<const Array> arrays, size_t call) {
  std::vector<Array> parts;
  for (const Array& array : arrays) {
    const size_t length = array.values.size() / array.shape[0];
    const auto values = std::span(array.values).subspan(call * length, length);
    parts.push_back({array.shape, {values.begin(), values.end()}});
    parts.back().shape[0] = 1;
  }
  return parts;
}

std::vector<float> Join(std::span<const Array> arrays) {
  std::vector<float> joined;
  for (const Array& array : arrays)
    joined.insert(joined.end(), array.values.begin(), array.values.end());
  return joined;
}

std::vector<int64_t> Unravel(int64_t position, std::vector<int64_t> shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    const int64_t size = std::exchange(shape[axis], position % shape[axis]);
    position /= size;
  }
  return shape;
}

Status WrongLength() { return IoError("the runner's answer has the wrong length"); }

// Leaves the verdict alone if every node agrees.
Status FindDivergence(const Graph& graph, Device& device, std::span<const Array> call,
                      std::optional<int64_t> sample, Verdict& verdict) {
  TARE_ASSIGN_OR_RETURN(const std::vector<Codes> expected, SimulateNodes(graph, call));
  TARE_ASSIGN_OR_RETURN(const std::vector<int8_t> trace, device.Trace(Join(call)));
  std::span<const int8_t> actual = trace;
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto& [shape, values] = expected[i];
    if (actual.size() < values.size()) return WrongLength();
    const auto [want, got] = std::ranges::mismatch(values, actual);
    if (want != values.end()) {
      const Node& node = graph.nodes[i];
      verdict.divergence = {
          sample, node.name, std::string(NameOf(node.op)), Unravel(want - values.begin(), shape),
          *want,  *got};
      break;
    }
    actual = actual.subspan(values.size());
  }
  return {};
}

}  // namespace

Result<Validator> Validator::Start(std::span<const Target> targets,
                                   std::chrono::milliseconds patience) {
  Validator validator;
  for (const Target& target : targets) {
    TARE_ASSIGN_OR_RETURN(Device device, At(target.name, Device::Start(target, patience)));
    validator.verdicts_.push_back({target, device.instruction_set()});
    validator.devices_.push_back(std::move(device));
  }
  return validator;
}

template <typename Work>
void Validator::OnEachTarget(const Work& work) {
  std::vector<std::future<void>> running;
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (!verdicts_[i].error.ok()) continue;
    running.push_back(std::async(std::launch::async,
                                 [&, i] { verdicts_[i].error = work(devices_[i], verdicts_[i]); }));
  }
  for (std::future<void>& done : running) done.get();
}

void Validator::Load(std::span<const std::byte> file, const Graph& graph, int threads) {
  graph_ = graph;
  simulator_ = MakeTorchEngine(graph);
  OnEachTarget([&](Device& device, Verdict& verdict) -> Status {
    TARE_RETURN_IF_ERROR(device.Load(file, threads));
    Status status = device.SelfTest();
    if (status.code() != StatusCode::kSelfTestFailed) return status;
    verdict.self_test_failure = status.message();
    return FindDivergence(graph_, device, SelfTestInputs(graph_, graph_.self_test->seed),
                          std::nullopt, verdict);
  });
}

Status Validator::Compare(std::span<const Array> inputs, std::span<const int64_t> samples) {
  TARE_ASSIGN_OR_RETURN(const std::vector<Array> outputs, simulator_->Run(inputs));
  TARE_ASSIGN_OR_RETURN(const DimSizes sizes, SizesOfCall(graph_, inputs));
  OnEachTarget([&](Device& device, Verdict& verdict) -> Status {
    TARE_RETURN_IF_ERROR(device.Resize(sizes));
    for (size_t i = 0; std::cmp_less(i, inputs[0].shape[0]); ++i) {
      const std::vector<Array> call = OneCall(inputs, i);
      const std::vector<float> expected = Join(OneCall(outputs, i));
      TARE_ASSIGN_OR_RETURN(const std::vector<float> actual, device.Run(Join(call)));
      if (actual.size() != expected.size()) return WrongLength();
      int64_t mismatches = 0;
      for (size_t j = 0; j < actual.size(); ++j) {
        if (std::bit_cast<uint32_t>(actual[j]) != std::bit_cast<uint32_t>(expected[j]))
          ++mismatches;
      }
      // The user's own sample says more than the self-test's input.
      if (mismatches > 0 && verdict.mismatches == 0) {
        const auto sample = samples.empty() ? std::nullopt : std::optional(samples[i]);
        TARE_RETURN_IF_ERROR(FindDivergence(graph_, device, call, sample, verdict));
      }
      verdict.values += std::ssize(actual);
      verdict.mismatches += mismatches;
    }
    return {};
  });
  return {};
}

}  // namespace tare
