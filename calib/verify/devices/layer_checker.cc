#include "calib/verify/devices/layer_checker.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "calib/verify/node_outputs.h"
#include "calib/verify/tolerance.h"
#include "sdk/format/self_test.h"

namespace tare {
namespace {

// Gives the graph one more input for each node, which stands in for its output.
Graph Isolate(Graph graph) {
  std::vector<ValueId> stand_ins(graph.values.size());
  std::iota(stand_ins.begin(), stand_ins.end(), 0);
  for (Node& node : graph.nodes) {
    for (ValueId& input : node.inputs) input = stand_ins[input];
    const Value output = graph.values[node.output];
    stand_ins[node.output] = graph.AddInput(output.name, output.shape);
    graph.values.back().grid = output.grid;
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
  if (sizes != sizes_) {
    TARE_ASSIGN_OR_RETURN(nodes_, MakeNodeSimulator(graph_)->Run(call));
    sizes_ = sizes;
  }
  std::vector<Array> nodes = nodes_;
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::vector<float>& values = nodes[i].values;
    const std::optional<AffineParams>& grid = graph_.values[graph_.nodes[i].output].grid;
    const size_t bytes = values.size() * (grid ? 1 : sizeof(float));
    if (trace.size() < bytes) return IoError("the runner's trace is too short");
    if (grid) {
      std::ranges::transform(trace.first(bytes), values.begin(), [&](std::byte code) {
        return Dequantize(static_cast<int8_t>(code), *grid);
      });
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

  for (size_t i = 0; i < expected.size(); ++i) {
    const auto& [shape, values] = expected[i];
    const float allowed = AllowedError(graph_, i, call, expected);
    const auto [want, got] = std::ranges::mismatch(values, actual[i].values, [&](float a, float b) {
      return format::IsWithin(allowed, a, b);
    });
    if (want == values.end()) continue;
    const Node& node = graph_.nodes[i];
    Divergence found{std::nullopt,
                     node.name,
                     std::string(NameOf(node.op)),
                     Unravel(want - values.begin(), {shape.begin() + 1, shape.end()}),
                     *want,
                     *got};
    if (const auto& grid = graph_.values[node.output].grid) {
      // A faulty device may give a code outside a narrow grid.
      const AffineParams int8{grid->scale, grid->zero_point};
      found.expected = static_cast<float>(Quantize(*want, int8));
      found.actual = static_cast<float>(Quantize(*got, int8));
    } else {
      found.allowed = allowed;
    }
    return std::optional(std::move(found));
  }
  return std::optional<Divergence>();
}

}  // namespace tare
