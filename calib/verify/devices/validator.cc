#include "calib/verify/devices/validator.h"

#include <algorithm>
#include <future>
#include <iterator>
#include <utility>

#include "calib/verify/node_outputs.h"
#include "calib/verify/self_test.h"
#include "sdk/format/integers.h"

namespace tare {
namespace {

// The inputs of one call, as the runner takes them.
std::vector<std::byte> Join(const Graph& graph, std::span<const Array> inputs) {
  std::vector<std::byte> joined;
  const auto append = [&](const auto& elements) {
    std::ranges::copy(std::as_bytes(std::span(elements)), std::back_inserter(joined));
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value& input = graph.values[graph.inputs[i].value];
    input.holds_integers() ? append(IntegersOf(inputs[i], input.type)) : append(inputs[i].values);
  }
  return joined;
}

Result<int64_t> CountMismatches(std::span<const Array> expected,
                                std::span<const std::byte> answer) {
  const auto bytes_of = [](const Array& output) {
    return output.values.size() * (output.integers.empty() ? sizeof(float) : sizeof(int64_t));
  };
  size_t length = 0;
  for (const Array& output : expected) length += bytes_of(output);
  if (answer.size() != length)
    return IoError("the runner's outputs have other sizes than the simulator's");
  int64_t mismatches = 0;
  for (const Array& wanted : expected) {
    const std::span bytes = answer.first(bytes_of(wanted));
    Array actual = wanted;
    if (actual.integers.empty()) {
      std::ranges::copy(bytes, std::as_writable_bytes(std::span(actual.values)).begin());
    } else {
      actual = Array::OfIntegers(actual.shape, format::DecodeIntegers(bytes, ElementType::kInt64));
    }
    mismatches += CountDifferences(wanted, actual);
    answer = answer.subspan(bytes.size());
  }
  return mismatches;
}

}  // namespace

Result<Validator> Validator::Start(std::span<const TargetCpu> targets,
                                   std::chrono::milliseconds patience) {
  Validator validator;
  for (const TargetCpu& target : targets) {
    TARE_ASSIGN_OR_RETURN(Device device, At(target.name, Device::Start(target, patience)));
    validator.verdicts_.push_back({target.name, target.emulated(), device.instruction_set()});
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

Status Validator::CheckLayers(Device& device, std::span<const Array> call,
                              std::optional<int64_t> sample, Verdict& verdict) {
  TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> trace, device.Trace(Join(graph_, call)));
  TARE_ASSIGN_OR_RETURN(std::optional<Divergence> found, layers_->Check(call, trace));
  if (!found) return {};
  found->sample = sample;
  verdict.divergence = std::move(found);
  return {};
}

void Validator::Load(std::span<const std::byte> file, const Graph& graph, int threads) {
  graph_ = graph;
  simulator_ = MakeTorchEngine(graph);
  layers_ = std::make_unique<LayerChecker>(graph);
  OnEachTarget([&](Device& device, Verdict& verdict) -> Status {
    TARE_RETURN_IF_ERROR(device.Load(file, threads));
    Status status = device.SelfTest();
    if (status.code() != StatusCode::kSelfTestFailed) return status;
    verdict.self_test_failure = status.message();
    return CheckLayers(device, SelfTestInputs(graph_, graph_.self_test->seed), std::nullopt,
                       verdict);
  });
}

Status Validator::Compare(std::span<const Array> inputs, std::span<const int64_t> samples,
                          const DataLayout& layout) {
  TARE_ASSIGN_OR_RETURN(const std::vector<Array> outputs, simulator_->Run(inputs));
  TARE_ASSIGN_OR_RETURN(const DimSizes sizes, SizesOfCall(graph_, inputs));
  OnEachTarget([&](Device& device, Verdict& verdict) -> Status {
    TARE_RETURN_IF_ERROR(device.Resize(sizes));
    for (int64_t i = 0; i < inputs[0].shape[0]; ++i) {
      const std::vector<Array> call = OneCall(inputs, i);
      const bool follows =
          !samples.empty() && layout.Follows(i > 0 ? samples[i - 1] : last_sample_, samples[i]);
      TARE_ASSIGN_OR_RETURN(const std::vector<std::byte> actual,
                            device.Run(Join(graph_, call), follows));
      TARE_ASSIGN_OR_RETURN(const int64_t mismatches, CountMismatches(OneCall(outputs, i), actual));
      if (mismatches > 0 && verdict.mismatches == 0) {
        const auto sample = samples.empty() ? std::nullopt : std::optional(samples[i]);
        TARE_RETURN_IF_ERROR(CheckLayers(device, call, sample, verdict));
      }
      for (const Array& output : outputs)
        verdict.values += std::ssize(output.values) / output.shape[0];
      verdict.mismatches += mismatches;
    }
    return {};
  });
  if (!samples.empty()) last_sample_ = samples.back();
  return {};
}

}  // namespace tare
