#include "calib/verify/devices/layer_checker.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "calib/verify/agreement.h"
#include "calib/verify/node_outputs.h"
#include "models/graph/selection.h"
#include "models/quant/precision.h"
#include "sdk/format/integers.h"

namespace tare {
namespace {

// Gives the graph one more input for each output of a node, which stands in for it.
Graph Isolate(Graph graph) {
  std::vector<ValueId> stand_ins(graph.values.size());
  std::iota(stand_ins.begin(), stand_ins.end(), 0);
  for (const ValueId id : NodeOutputs(graph)) {
    const Value output = graph.values[id];
    stand_ins[id] = graph.AddInput(output.name, output.shape, output.type);
    graph.values.back().grid = output.grid;
  }
  for (Node& node : graph.nodes) {
    for (ValueId& input : node.inputs) input = stand_ins[input];
  }
  return graph;
}

std::vector<int64_t> Unravel(int64_t position, std::vector<int64_t> shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    const int64_t size = std::exchange(shape[axis], position % shape[axis]);
    position /= size;
  }
  return shape;
}

}  // namespace

LayerChecker::LayerChecker(Graph frozen)
    : graph_(std::move(frozen)), isolated_(MakeNodeSimulator(Isolate(graph_))) {}

Result<std::vector<Array>> LayerChecker::Decode(std::span<const Array> call,
                                                std::span<const std::byte> trace) {
  TARE_ASSIGN_OR_RETURN(const DimSizes sizes, SizesOfCall(graph_, call));
  if (sizes != sizes_ || HasCounts(graph_)) {
    TARE_ASSIGN_OR_RETURN(nodes_, MakeNodeSimulator(graph_)->Run(call));
    sizes_ = sizes;
  }
  const std::vector<ValueId> ids = NodeOutputs(graph_);
  std::vector<Array> nodes = nodes_;
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::vector<float>& values = nodes[i].values;
    const Value& output = graph_.values[ids[i]];
    ElementType type = output.type;
    if (output.grid) type = IsInt8(output) ? ElementType::kInt8 : ElementType::kInt16;
    const size_t bytes = values.size() * BytesOf(type);
    if (trace.size() < bytes) return IoError("the runner's trace is too short");
    if (output.grid) {
      std::ranges::transform(
          format::DecodeIntegers(trace.first(bytes), type), values.begin(),
          [&](int64_t code) { return Dequantize(static_cast<int32_t>(code), *output.grid); });
    } else if (output.holds_integers()) {
      nodes[i] = Array::OfIntegers(nodes[i].shape,
                                   format::DecodeIntegers(trace.first(bytes), output.type));
    } else {
      std::memcpy(values.data(), trace.data(), bytes);
    }
    trace = trace.subspan(bytes);
  }
  return nodes;
}

Result<std::optional<Divergence>> LayerChecker::Check(std::span<const Array> call,
                                                      std::span<const std::byte> trace) {
  const std::scoped_lock lock(mutex_);
  TARE_ASSIGN_OR_RETURN(const std::vector<Array> actual, Decode(call, trace));
  std::vector<Array> inputs(call.begin(), call.end());
  inputs.insert(inputs.end(), actual.begin(), actual.end());
  TARE_ASSIGN_OR_RETURN(const std::vector<Array> expected, isolated_->Run(inputs));

  const std::vector<ValueId> ids = NodeOutputs(graph_);
  const std::vector<std::optional<size_t>> producers = FindProducers(graph_);
  for (size_t i = 0; i < expected.size(); ++i) {
    const size_t producer = producers[ids[i]].value();
    const auto& [shape, values, integers] = expected[i];
    size_t at = 0;
    while (at < values.size() && AgreeAt(expected[i], actual[i], at)) ++at;
    if (at == values.size()) continue;
    const Node& node = graph_.nodes[producer];
    Divergence found{std::nullopt,
                     node.name,
                     std::string(NameOf(node.op)),
                     Unravel(static_cast<int64_t>(at), {shape.begin() + 1, shape.end()}),
                     values[at],
                     actual[i].values[at]};
    if (const auto& grid = graph_.values[ids[i]].grid) {
      // A faulty device may give a code outside a narrow grid.
      const AffineParams widest{grid->scale, grid->zero_point, INT16_MIN, INT16_MAX};
      found.expected = static_cast<float>(Quantize(found.expected, widest));
      found.actual = static_cast<float>(Quantize(found.actual, widest));
    }
    return std::optional(std::move(found));
  }
  return std::optional<Divergence>();
}

}  // namespace tare
