#include "calib/sim/executor.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "calib/sim/ops/codes.h"
#include "models/quant/placement.h"

namespace tare::sim {
namespace {

bool HasQuantizer(const Value& value) { return value.grid || !value.channel_scales.empty(); }

bool NeedsGradient(const at::Tensor& tensor) {
  return at::GradMode::is_enabled() && tensor.defined() && tensor.requires_grad();
}

// Has the value of `codes`, and the gradient of `real` wherever that is on the grid.
at::Tensor StraightThrough(const at::Tensor& real, const at::Tensor& codes,
                           const AffineParams& grid) {
  const float half_step = grid.scale / 2;
  const at::Tensor inside = real.clamp(tare::Dequantize(grid.min, grid) - half_step,
                                       tare::Dequantize(grid.max, grid) + half_step);
  return Dequantize(codes, grid).add(inside.sub(inside.detach()));
}

// The shape of one sample.
std::span<const int64_t> SampleSizes(const at::Tensor& tensor) {
  return std::span(tensor.sizes().data(), tensor.sizes().size()).subspan(1);
}

// Checks the node against its inputs' actual shapes, and learns derived sizes.
Result<std::vector<int64_t>> OutputSizes(const Graph& graph, const Node& node,
                                         const std::vector<at::Tensor>& activations,
                                         DimSizes& sizes) {
  std::vector<Shape> shapes;
  for (const at::Tensor& activation : activations)
    shapes.push_back(ToShape(SampleSizes(activation)));
  for (const ValueId constant : std::span(node.inputs).subspan(shapes.size())) {
    shapes.push_back(graph.values[constant].shape);
  }
  TARE_ASSIGN_OR_RETURN(
      const Shape shape,
      std::visit([&](const auto& op) { return InferShape(op, shapes); }, node.op));
  std::optional<std::vector<int64_t>> actual = Evaluate(shape, sizes);
  const Shape& declared = graph.values[node.output].shape;
  if (!actual || !Bind(declared, *actual, sizes) ||
      (As<Reshape>(node.op) != nullptr &&
       ElementCount(ToShape(*actual)) != ElementCount(shapes[0]))) {
    return InvalidArgument(fmt::format("an input of shape {} cannot give its output {}",
                                       ToString(shapes[0]), ToString(declared)));
  }
  actual->insert(actual->begin(), activations[0].size(0));
  return *std::move(actual);
}

struct Schedule {
  std::vector<size_t> nodes;
  // For each value, how often those nodes and the caller read it.
  std::vector<int> readers;
};

Result<Schedule> Plan(const Graph& graph, const Executor::Feeds& feeds,
                      std::span<const ValueId> fetches) {
  Schedule schedule{.readers = std::vector<int>(graph.values.size())};
  for (const ValueId fetch : fetches) ++schedule.readers[fetch];
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    if (schedule.readers[node.output] == 0 || feeds.contains(node.output)) continue;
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

Executor::Executor(Graph graph)
    : graph_(std::move(graph)), parameters_(graph_), derived_(graph_.nodes.size()) {
  for (const Value& value : graph_.values) quantizer_on_.push_back(HasQuantizer(value));
}

void Executor::SetQuantizer(ValueId value, bool on) {
  quantizer_on_[value] = on && HasQuantizer(graph_.values[value]);
}

Executor::Signal Executor::Quantized(ValueId value, const at::Tensor& real) const {
  // A frozen constant is its own codes.
  if (!real.is_floating_point()) return {.codes = real};
  if (!quantizer_on_[value]) return {.real = real};
  const AffineParams grid = graph_.values[value].grid.value();
  const at::Tensor codes = Quantize(real, grid);
  return {NeedsGradient(real) ? StraightThrough(real, codes, grid) : at::Tensor(), codes};
}

const at::Tensor& Executor::Real(ValueId value, Signal& signal) const {
  if (!signal.real.defined()) {
    signal.real = Dequantize(signal.codes, graph_.values[value].grid.value());
  }
  return signal.real;
}

bool Executor::IsExact(const Node& node) const {
  const auto on = [&](ValueId value) { return quantizer_on_[value]; };
  return on(node.output) && std::ranges::all_of(ActivationInputs(node), on) &&
         (RuleOf(node.op) != QuantRule::kWeighted || on(node.inputs[Weighted::kWeights]));
}

const ExactKernel& Executor::KernelOf(size_t index) {
  const Node& node = graph_.nodes[index];
  ExactKernel& kernel = derived_[index].exact;
  if (kernel && !parameters_.HasTrainable(node)) return kernel;

  Frozen frozen{.output_grid = graph_.values[node.output].grid.value()};
  for (const ValueId input : ActivationInputs(node)) {
    frozen.input_grids.push_back(graph_.values[input].grid.value());
  }
  for (const Elements& elements : parameters_.Freeze(node)) {
    const auto count = std::visit([](const auto& held) { return std::ssize(held); }, elements);
    frozen.constants.push_back(View(elements, {count}).clone());
  }
  if (RuleOf(node.op) == QuantRule::kWeighted) {
    const Value& weights = graph_.values[node.inputs[Weighted::kWeights]];
    frozen.constants[0] = frozen.constants[0].view(Evaluate(weights.shape).value());
    frozen.channel_scales = weights.channel_scales;
  }
  kernel = std::visit([&](const auto& op) { return Exact(op, frozen); }, node.op);
  return kernel;
}

Folded Executor::FloatWeights(size_t index) {
  const Node& node = graph_.nodes[index];
  std::optional<Folded>& cached = derived_[index].folded;
  if (!cached || parameters_.HasTrainable(node)) cached = parameters_.Fold(node);
  const auto& [weights, bias] = *cached;
  if (!quantizer_on_[node.inputs[Weighted::kWeights]]) return *cached;
  return {parameters_.RoundWeights(node, weights).add(weights.sub(weights.detach())), bias};
}

Result<Executor::Signal> Executor::RunNode(size_t index, std::vector<Signal>& signals,
                                           DimSizes& sizes) {
  const Node& node = graph_.nodes[index];
  const bool exact = IsExact(node);
  bool gradient = at::GradMode::is_enabled() && parameters_.HasTrainable(node);
  Call call;
  for (const ValueId input : ActivationInputs(node)) {
    gradient = gradient || NeedsGradient(signals[input].real);
    call.inputs.push_back(exact ? signals[input].codes : Real(input, signals[input]));
  }
  TARE_ASSIGN_OR_RETURN(call.output_sizes, OutputSizes(graph_, node, call.inputs, sizes));

  const at::Tensor codes = exact ? KernelOf(index)(call) : at::Tensor();
  if (exact && !gradient) return Signal{.codes = codes};

  call.inputs.clear();
  for (const ValueId input : ActivationInputs(node))
    call.inputs.push_back(Real(input, signals[input]));
  if (RuleOf(node.op) == QuantRule::kWeighted) {
    const auto [weights, bias] = FloatWeights(index);
    call.inputs.insert(call.inputs.end(), {weights, bias});
  }
  const at::Tensor real = std::visit([&](const auto& op) { return Float(op, call); }, node.op);
  if (!exact) return Quantized(node.output, real);
  return Signal{StraightThrough(real, codes, graph_.values[node.output].grid.value()), codes};
}

Result<std::vector<at::Tensor>> Executor::Run(const Feeds& feeds, std::span<const ValueId> fetches,
                                              const Watcher& watcher) {
  TARE_ASSIGN_OR_RETURN(Schedule schedule, Plan(graph_, feeds, fetches));
  std::vector<Signal> signals(graph_.values.size());
  const auto show = [&](ValueId id) {
    return watcher ? watcher(id, Real(id, signals[id])) : Status();
  };

  DimSizes sizes;
  const int64_t samples = feeds.empty() ? 1 : feeds.begin()->second.size(0);
  for (const auto& [id, tensor] : feeds) {
    const Value& value = graph_.values[id];
    if (tensor.size(0) != samples || !Bind(value.shape, SampleSizes(tensor), sizes)) {
      return InvalidArgument(fmt::format("'{}' is {}, but was given {}", value.name,
                                         ToString(value.shape),
                                         ToString(ToShape(SampleSizes(tensor)))));
    }
    signals[id] = Quantized(id, tensor);
    TARE_RETURN_IF_ERROR(show(id));
  }
  for (ValueId id = 0; id < signals.size(); ++id) {
    if (schedule.readers[id] == 0 || !graph_.values[id].constant) continue;
    const at::Tensor master = parameters_.Master(id);
    std::vector<int64_t> repeated = master.sizes().vec();
    repeated.insert(repeated.begin(), samples);
    signals[id] = Quantized(id, master.expand(repeated));
  }

  for (const size_t index : schedule.nodes) {
    const Node& node = graph_.nodes[index];
    TARE_ASSIGN_OR_RETURN(signals[node.output],
                          At("node '" + node.name + "'", RunNode(index, signals, sizes)));
    TARE_RETURN_IF_ERROR(show(node.output));
    for (const ValueId input : ActivationInputs(node)) {
      if (--schedule.readers[input] == 0) signals[input] = {};
    }
  }

  std::vector<at::Tensor> results;
  for (const ValueId fetch : fetches) results.push_back(Real(fetch, signals[fetch]));
  return results;
}

}  // namespace tare::sim
