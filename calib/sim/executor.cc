#include "calib/sim/executor.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "calib/sim/gpu/transfer.h"
#include "models/quant/placement.h"
#include "models/quant/precision.h"
#include "sdk/arith/limits.h"

namespace tare::sim {
namespace {

// The shape of one sample.
std::span<const int64_t> SampleSizes(at::IntArrayRef sizes) {
  return std::span(sizes.data(), sizes.size()).subspan(1);
}

// Checks the node against its inputs' actual shapes, and learns derived sizes. After a size that
// depends on the data, any node `may_idle`: its input or its output is empty.
Result<std::vector<int64_t>> OutputSizes(const Graph& graph, const Node& node,
                                         std::span<Signal* const> activations, bool may_idle,
                                         DimSizes& sizes) {
  std::vector<Shape> shapes;
  for (const Signal* input : activations) shapes.push_back(ToShape(SampleSizes(input->sizes())));
  for (const ValueId constant : std::span(node.inputs).subspan(shapes.size())) {
    shapes.push_back(graph.values[constant].shape);
  }
  const Result<Shape> shape = InferShape(node.op, shapes, may_idle);
  const bool is_idle = may_idle && shape.ok() && (IsEmpty(*shape) || ResultOfNothing(node.op));
  if (const auto empty = std::ranges::find_if(shapes, IsEmpty);
      empty != shapes.end() && !is_idle && !TraitsOf(node.op).TakesEmptyInputs())
    return InvalidArgument("it cannot take an empty input of shape " + ToString(*empty));
  TARE_RETURN_IF_ERROR(shape.status());
  std::optional<std::vector<int64_t>> actual = Evaluate(*shape, sizes);
  const Shape& declared = graph.values[node.output].shape;
  if (!actual || (!Counts(node.op) && !Bind(declared, *actual, sizes)) ||
      (Reorders(node.op) && ElementCount(ToShape(*actual)) != ElementCount(shapes[0]))) {
    return InvalidArgument(fmt::format("an input of shape {} cannot give its output {}",
                                       ToString(shapes[0]), ToString(declared)));
  }
  actual->insert(actual->begin(), activations[0]->sizes()[0]);
  return *std::move(actual);
}

// A GPU goes on before the host knows, which is safe since ToRows wraps every index.
Status CheckIndices(const Graph& graph, const Node& node, std::span<Signal* const> activations,
                    gpu::Readback& readback) {
  if (!TakesIndices(node.op) || activations[0]->real().numel() == 0) return {};
  const int64_t rows = HasWeights(node.op) ? graph.values[node.inputs[1]].shape[0].factor()
                                           : activations[1]->sizes()[1];
  const auto [lowest, highest] = activations[0]->real().aminmax();
  const auto check = [name = node.name, rows](std::span<const at::Tensor> extremes) {
    for (const at::Tensor& extreme : extremes) {
      const auto index = extreme.item<int64_t>();
      if (index >= -rows && index < rows) continue;
      // The importer moves such a position there.
      if (std::cmp_greater(index, kMaxElements)) {
        return InvalidArgument(fmt::format(
            "node '{}': an index or the start of a slice is outside its axis; check the indices, "
            "and that the input is not shorter than the model expects",
            name));
      }
      return InvalidArgument(
          fmt::format("node '{}': the index {} is outside its {} rows; check the token ids and the "
                      "length of the sequence",
                      name, index, rows));
    }
    return Status();
  };
  return readback.Add({lowest, highest}, check);
}

// Whether an axis is a product with a name that has no size yet.
bool AwaitsSizes(const Shape& shape, const DimSizes& sizes) {
  return std::ranges::any_of(
      shape, [&](const Dim& dim) { return !dim.is_name() && !dim.Evaluate(sizes); });
}

struct Schedule {
  std::vector<size_t> nodes;
  // For each value, how often those nodes and the caller read it.
  std::vector<int> readers;
  // Whether one of them has a size that depends on the data.
  bool counts = false;
};

Result<Schedule> Plan(const Graph& graph, const Executor::Feeds& feeds,
                      std::span<const ValueId> fetches) {
  Schedule schedule{.readers = std::vector<int>(graph.values.size())};
  for (const ValueId fetch : fetches) ++schedule.readers[fetch];
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    const auto is_wanted = [&](ValueId id) {
      return schedule.readers[id] > 0 && !feeds.contains(id);
    };
    if (!is_wanted(node.output) && std::ranges::none_of(node.more_outputs, is_wanted)) continue;
    schedule.counts = schedule.counts || Counts(node.op);
    schedule.nodes.push_back(i);
    for (const ValueId input : ActivationInputs(node)) ++schedule.readers[input];
  }
  std::ranges::reverse(schedule.nodes);
  for (const Port& input : graph.inputs) {
    if (schedule.readers[input.value] > 0 && !feeds.contains(input.value)) {
      return InvalidArgument(fmt::format("input '{}' is needed, but has no value", input.name));
    }
  }
  return schedule;
}

}  // namespace

Executor::Executor(Graph graph, at::Device device)
    : graph_(std::move(graph)), parameters_(graph_, device) {
  for (const Value& value : graph_.values) {
    switches_.quantizer_on.push_back(AnyGridOf(value) != nullptr);
  }
  switches_.learners.resize(graph_.values.size());
  if (graph_.purpose == Purpose::kDevice && !IsSimulateOnly(graph_))
    as_on_device_ = switches_.quantizer_on;
  for (const Node& node : graph_.nodes) layers_.emplace_back(graph_, node, parameters_, switches_);
}

void Executor::SetQuantizer(ValueId value, bool on) {
  switches_.quantizer_on[value] = on && AnyGridOf(graph_.values[value]) != nullptr;
}

void Executor::SetQuantizers(bool on) {
  for (ValueId id = 0; id < graph_.values.size(); ++id) SetQuantizer(id, on);
}

void Executor::SetLearner(ValueId value, Learner learner) {
  switches_.learners[value] = std::move(learner);
}

Graph& Executor::EditGrids() {
  for (Layer& layer : layers_) layer.ForgetGrids();
  parameters_.ForgetGrids();
  return graph_;
}

Result<std::vector<at::Tensor>> Executor::RunWith(const Feeds& feeds,
                                                  std::span<const ValueId> fetches,
                                                  const Hooks& hooks) {
  const auto& [watcher, filter, rewriter, known_sizes, readback, follows_count] = hooks;
  gpu::Readback own_readback(parameters_.device());
  const auto watched = [&](ValueId id) { return watcher && (!filter || filter(id)); };
  TARE_ASSIGN_OR_RETURN(Schedule schedule, Plan(graph_, feeds, fetches));
  const int64_t samples = feeds.empty() ? 1 : feeds.begin()->second.size(0);
  if (schedule.counts && samples > 1) return RunApart(feeds, fetches, hooks);
  switches_.follows_formulas = switches_.quantizer_on == as_on_device_;
  std::vector<Signal> signals(graph_.values.size());
  const auto keep = [&](ValueId id, Signal signal) {
    signals[id] = rewriter ? Signal::OfReal(rewriter(id, signal.real())) : std::move(signal);
  };

  DimSizes own_sizes;
  DimSizes& sizes = known_sizes != nullptr ? *known_sizes : own_sizes;
  for (const auto& [id, given] : feeds) {
    const Value& value = graph_.values[id];
    const at::Tensor tensor = gpu::Upload(ToType(given, value.type), parameters_.device());
    // A size that a later node derives cannot be checked yet.
    const bool fits =
        Bind(value.shape, SampleSizes(tensor.sizes()), sizes) ||
        (std::ssize(value.shape) == tensor.dim() - 1 && AwaitsSizes(value.shape, sizes));
    if (tensor.size(0) != samples || !fits) {
      return InvalidArgument(fmt::format("'{}' is {}, but was given {}", value.name,
                                         ToString(value.shape),
                                         ToString(ToShape(SampleSizes(tensor.sizes())))));
    }
    if (watched(id)) TARE_RETURN_IF_ERROR(watcher(id, tensor));
    keep(id, Quantized(graph_, switches_, id, tensor));
  }
  for (ValueId id = 0; id < signals.size(); ++id) {
    if (schedule.readers[id] == 0 || !graph_.values[id].constant) continue;
    const at::Tensor master = parameters_.Master(id);
    std::vector<int64_t> repeated = master.sizes().vec();
    repeated.insert(repeated.begin(), samples);
    signals[id] = Quantized(graph_, switches_, id, master.expand(repeated));
  }

  bool may_idle = follows_count;
  for (const size_t index : schedule.nodes) {
    const Node& node = graph_.nodes[index];
    may_idle = may_idle || Counts(node.op);
    std::vector<at::Tensor> more_outputs;
    Operands operands{.more_outputs = &more_outputs};
    for (const ValueId input : ActivationInputs(node)) operands.inputs.push_back(&signals[input]);
    TARE_ASSIGN_OR_RETURN(operands.output_sizes,
                          At("node '" + node.name + "'",
                             OutputSizes(graph_, node, operands.inputs, may_idle, sizes)));
    at::Tensor unrounded;
    const auto has_zero = [](at::IntArrayRef each) { return std::ranges::count(each, 0) > 0; };
    const std::optional<float> fill =
        may_idle && has_zero(operands.inputs[0]->sizes()) ? ResultOfNothing(node.op) : std::nullopt;
    if (fill || (may_idle && has_zero(operands.output_sizes))) {
      for (const ValueId id : OutputsOf(node)) {
        const at::Tensor filled =
            at::full(operands.output_sizes, fill.value_or(0), parameters_.device());
        keep(id, Quantized(graph_, switches_, id, ToType(filled, graph_.values[id].type)));
      }
    } else {
      TARE_RETURN_IF_ERROR(CheckIndices(graph_, node, operands.inputs,
                                        readback != nullptr ? *readback : own_readback));
      keep(node.output, layers_[index].Run(operands, watched(node.output) ? &unrounded : nullptr));
    }
    for (size_t i = 0; i < more_outputs.size(); ++i)
      keep(node.more_outputs[i], Signal::OfReal(more_outputs[i]));
    if (Counts(node.op) &&
        !Bind(graph_.values[node.output].shape, SampleSizes(signals[node.output].sizes()), sizes))
      return InvalidArgument(
          fmt::format("node '{}': its count is not that of the tensors that were fed", node.name));
    if (unrounded.defined()) TARE_RETURN_IF_ERROR(watcher(node.output, unrounded));
    for (const ValueId input : ActivationInputs(node)) {
      if (--schedule.readers[input] == 0) signals[input] = {};
    }
  }

  TARE_RETURN_IF_ERROR(own_readback.Finish());
  std::vector<at::Tensor> results;
  for (const ValueId fetch : fetches) results.push_back(signals[fetch].real());
  return results;
}

Result<std::vector<at::Tensor>> Executor::RunApart(const Feeds& feeds,
                                                   std::span<const ValueId> fetches, Hooks hooks) {
  const auto refuse = [] {
    return InvalidArgument(
        "the model has sizes that depend on the data; pass one sample at a time");
  };
  // It would take each sample for the whole batch.
  if (hooks.rewriter) return refuse();
  const DimSizes known = hooks.sizes != nullptr ? *hooks.sizes : DimSizes();
  std::vector<std::vector<at::Tensor>> parts(fetches.size());
  for (int64_t sample = 0; sample < feeds.begin()->second.size(0); ++sample) {
    Feeds one;
    for (const auto& [id, tensor] : feeds) one[id] = tensor.slice(0, sample, sample + 1);
    DimSizes sizes = known;
    hooks.sizes = &sizes;
    TARE_ASSIGN_OR_RETURN(const std::vector<at::Tensor> results, RunWith(one, fetches, hooks));
    for (size_t i = 0; i < results.size(); ++i) {
      if (sample > 0 && results[i].sizes() != parts[i][0].sizes()) return refuse();
      parts[i].push_back(results[i]);
    }
  }
  std::vector<at::Tensor> results;
  for (const std::vector<at::Tensor>& each : parts) results.push_back(at::cat(each));
  return results;
}

}  // namespace tare::sim
