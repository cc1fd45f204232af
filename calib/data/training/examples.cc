#include "calib/data/training/examples.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "calib/base/progress.h"
#include "calib/data/label_checks.h"
#include "calib/data/scoring.h"
#include "calib/data/targets.h"
#include "models/graph/states.h"
#include "sdk/format/checksum.h"

namespace tare::feed {
namespace {

// 0 unless the model scores the classes of each sample.
int64_t ClassesOf(const Graph& graph, const Feeder& feeder) {
  std::vector<Array> outputs;
  for (const Port& port : graph.outputs) {
    auto shape = Evaluate(graph.values[port.value].shape, feeder.sizes());
    if (!shape || (shape->empty() && feeder.samples_per_call() > 1)) return 0;
    if (feeder.samples_per_call() == 1) shape->insert(shape->begin(), 1);
    outputs.push_back({*std::move(shape)});
  }
  return Scoring::Of(graph, outputs, feeder.samples_per_call(), /*with_labels=*/true).classes;
}

std::vector<DataInput> OutputsOfOneCall(const Graph& graph, const DimSizes& sizes) {
  std::vector<DataInput> outputs;
  for (const size_t result : FindResults(graph)) {
    const Port& port = graph.outputs[result];
    outputs.push_back({port.name, graph.values[port.value].shape});
    for (Dim& dim : outputs.back().shape) {
      // A size that the graph derives is known only once it runs, so any fits.
      const std::optional<int64_t> size = dim.Evaluate(sizes);
      dim = size ? Dim(*size) : Dim::Named(dim.ToString());
    }
  }
  return outputs;
}

std::string DescribeOutputs(const Graph& graph) {
  std::vector<std::string> parts;
  for (const Port& port : graph.outputs) {
    parts.push_back(fmt::format("'{}' {}", port.name, ToString(graph.values[port.value].shape)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

// Checkpoints hold a hash of this text, so it is no message that may be reworded.
std::string Identify(const DataInput& input) {
  std::string shape = ToString(input.shape);
  if (!input.preprocessing) return shape;
  const auto& [fit, resize, interpolation, pad_value, bgr, channels_first, divisor, mean,
               deviation] = *input.preprocessing;
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", shape, fmt::underlying(fit), resize,
                     fmt::underlying(interpolation), pad_value, bgr, channels_first, divisor,
                     fmt::join(mean, ","), fmt::join(deviation, ","));
}

void AddToHash(const auto& elements, uint64_t& hash) {
  hash = format::Xxh64(std::as_bytes(std::span(elements)), hash);
}

int64_t SampleSize(const Dataset& dataset) {
  int64_t size = 0;
  for (const auto& shape : dataset.layout().sample_shapes) {
    size += ElementCount(ToShape(shape)).factor();
  }
  return size;
}

}  // namespace

Result<Examples> Examples::Open(Feeder& feeder, const std::filesystem::path& path,
                                const Graph& graph, TrainingRecipe::Loss loss) {
  Examples examples;
  examples.feeder_ = &feeder;
  examples.inputs_ = DataInputsOf(graph);
  for (size_t i = 0; i < graph.inputs.size(); ++i)
    examples.inputs_[i].shape = ToShape(feeder.layout().sample_shapes[i]);
  if (loss == TrainingRecipe::Loss::kCrossEntropy) {
    TARE_ASSIGN_OR_RETURN(examples.labels_, feeder.ReadLabels(feeder.AllSamples()));
    TARE_RETURN_IF_ERROR(At(path.string(), examples.CheckLabels(graph)));
  }
  if (const std::string& problem = feeder.layout().label_problem;
      loss == TrainingRecipe::Loss::kCausalLm && !problem.empty()) {
    return At(path.string(), InvalidArgument(problem));
  }
  if (loss != TrainingRecipe::Loss::kMse) return examples;

  const std::vector<DataInput> outputs =
      OutputsOfOneCall(graph, feeder.layout().shape_groups.empty() ? feeder.sizes() : DimSizes());
  TARE_ASSIGN_OR_RETURN(examples.targets_,
                        OpenTargets(path, outputs, {.has_streams = feeder.layout().has_streams()}));
  if (examples.targets_) {
    TARE_RETURN_IF_ERROR(At(path.string(), examples.CheckTargets(outputs)));
    examples.notes_ = examples.targets_->layout().notes;
  } else {
    examples.notes_.push_back(
        fmt::format("no array is named like an output ({}), so the float model's outputs are "
                    "used as targets",
                    DescribeOutputs(graph)));
  }
  return examples;
}

Status Examples::CheckLabels(const Graph& graph) const {
  const int64_t classes = ClassesOf(graph, *feeder_);
  if (classes == 0) {
    return InvalidArgument(
        fmt::format("cross-entropy needs a model whose only output is one vector of class scores, "
                    "or one logit or probability, "
                    "for each sample, but this one gives {}; use --loss distill, mse or causal-lm",
                    DescribeOutputs(graph)));
  }
  TARE_RETURN_IF_ERROR(
      At("cross-entropy needs labels", RequireLabels(layout(), "use --loss distill")));
  return tare::CheckLabels(labels_, feeder_->AllSamples(), classes, feeder_->dataset());
}

Status Examples::CheckTargets(std::span<const DataInput> outputs) const {
  const DataLayout& layout = targets_->layout();
  if (layout.samples != feeder_->layout().samples) {
    return InvalidArgument(
        fmt::format("there are {} samples but {} targets in array '{}'; save one for each",
                    feeder_->layout().samples, layout.samples, outputs[0].name));
  }
  DimSizes sizes;
  for (size_t i = 0; i < outputs.size(); ++i) {
    // A call's targets are joined along axis 0, which a single number lacks.
    std::vector<int64_t> call = layout.sample_shapes[i];
    if (samples_per_call() > 1) {
      if (call.empty()) call = {1};
      call[0] *= samples_per_call();
    }
    if (Bind(outputs[i].shape, call, sizes)) continue;
    return InvalidArgument(fmt::format(
        "array '{}' gives each call of the model a target of shape {}, but the output is {}; "
        "stack the targets as the inputs are stacked, one for each sample",
        outputs[i].name, ToString(ToShape(call)), ToString(outputs[i].shape)));
  }
  return {};
}

int64_t Examples::SamplesIn(int64_t bytes) const {
  if (!layout().shape_groups.empty()) return 1;
  const int64_t values = SampleSize(feeder_->dataset()) + (targets_ ? SampleSize(*targets_) : 0);
  return bytes / (values * int64_t{sizeof(float)});
}

Array TokenLabelsOf(const Batch& batch) {
  const int64_t count = std::ssize(batch.samples);
  return {{count, std::ssize(batch.labels) / count}, {batch.labels.begin(), batch.labels.end()}};
}

Result<Batch> Examples::Read(std::vector<int64_t> samples) {
  Batch window{std::move(samples)};
  TARE_ASSIGN_OR_RETURN(window.inputs, feeder_->ReadInputs(window.samples));
  if (targets_) {
    TARE_ASSIGN_OR_RETURN(window.targets, targets_->ReadInputs(window.samples));
  }
  if (feeder_->layout().labels_tokens) {
    TARE_ASSIGN_OR_RETURN(window.labels, feeder_->ReadLabels(window.samples));
  }
  return window;
}

Result<std::string> Examples::Fingerprint() {
  if (!fingerprint_.empty()) return fingerprint_;
  uint64_t hash = 0;
  for (const DataInput& input : inputs_) AddToHash(Identify(input), hash);
  AddToHash(labels_, hash);

  // The hash depends on this size.
  constexpr int64_t kBytesAtOnce = 16 << 20;
  const int64_t step = std::max<int64_t>(SamplesIn(kBytesAtOnce), 1);
  const int64_t total = feeder_->layout().samples;
  ProgressMeter progress("fingerprinting", total);
  for (int64_t first = 0; first < total; first += step) {
    std::vector<int64_t> samples(std::min(step, total - first));
    std::iota(samples.begin(), samples.end(), first);
    TARE_ASSIGN_OR_RETURN(const Batch window, Read(std::move(samples)));
    for (const Array& input : window.inputs) AddToHash(input.values, hash);
    for (const Array& target : window.targets) AddToHash(target.values, hash);
    if (!window.labels.empty()) AddToHash(TokenLabelsOf(window).values, hash);
    progress.Advance(std::ssize(window.samples));
  }
  fingerprint_ = fmt::format("{} samples, hash {:016x}", total, hash);
  return fingerprint_;
}

}  // namespace tare::feed
