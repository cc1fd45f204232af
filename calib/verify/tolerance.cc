#include "calib/verify/tolerance.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "calib/verify/node_outputs.h"
#include "models/quant/precision.h"

namespace tare {
namespace {

constexpr float kShareOfOutputRange = 1e-4f;
// Terms that cancel leave a small output with the rounding errors of large ones.
constexpr float kShareOfInputRange = 1e-6f;

constexpr int64_t kFewestTrials = 16;
// For the data that the trials did not see.
constexpr float kMargin = 4;

bool IsFloatArithmetic(const Graph& graph, const Node& node) {
  const Value& output = graph.values[node.output];
  return !output.grid && !output.holds_integers() && !node.fixed_order &&
         TraitsOf(node.op).computes;
}

// From the lowest finite value to the highest, and 0. Masks at the lowest float are left out.
float RangeOf(std::span<const float> values) {
  constexpr float kMasked = -1e30f;
  float low = 0;
  float high = 0;
  for (const float x : values) {
    if (!std::isfinite(x) || x < kMasked) continue;
    low = std::min(low, x);
    high = std::max(high, x);
  }
  return high - low;
}

// A graph that adds noise wherever a device can depart from the simulator. Each
// noise is one more input.
struct Disturbed {
  Graph graph;
  // The node of the original graph that each noise is for.
  std::vector<size_t> nodes;
};

Disturbed Disturb(const Graph& frozen, const std::vector<bool>& inexact) {
  Disturbed disturbed{frozen};
  Graph& graph = disturbed.graph;
  graph.nodes.clear();
  for (size_t i = 0; i < frozen.nodes.size(); ++i) {
    Node node = frozen.nodes[i];
    const Value& output = frozen.values[node.output];
    if (!IsFloatArithmetic(frozen, node) && !(Converts(node.op) && inexact[node.output])) {
      graph.nodes.push_back(std::move(node));
      continue;
    }
    disturbed.nodes.push_back(i);
    const ValueId noise = graph.AddInput(node.name, output.shape);
    const auto between = static_cast<ValueId>(graph.values.size());
    graph.values.push_back({output.name, output.shape});
    // Noise is float, so it goes before a node that quantizes.
    if (output.grid) {
      graph.nodes.push_back(
          {node.name, Add{}, {std::exchange(node.inputs[0], between), noise}, between});
      graph.nodes.push_back(std::move(node));
    } else {
      const Node add{node.name, Add{}, {between, noise}, std::exchange(node.output, between)};
      graph.nodes.insert(graph.nodes.end(), {node, add});
    }
  }
  return disturbed;
}

// The smallest error can change a code, so conversions get half a step.
float NoiseAmplitude(const Graph& frozen, size_t index, std::span<const Array> inputs,
                     std::span<const Array> nodes) {
  const Node& node = frozen.nodes[index];
  if (!Converts(node.op)) return AllowedError(frozen, index, inputs, nodes);
  const auto& grid = frozen.values[node.output].grid;
  return (grid ? grid : frozen.values[node.inputs[0]].grid).value().scale / 2;
}

void Widen(Port& output, const Array& expected, const Array& disturbed) {
  for (size_t i = 0; i < expected.values.size(); ++i) {
    const float needed = kMargin * std::abs(disturbed.values[i] - expected.values[i]);
    if (std::isfinite(needed)) output.tolerance = std::max(output.tolerance.value(), needed);
  }
}

}  // namespace

std::vector<bool> FindInexact(const Graph& frozen) {
  std::vector<bool> inexact(frozen.values.size());
  for (const Node& node : frozen.nodes) {
    inexact[node.output] =
        IsFloatArithmetic(frozen, node) ||
        std::ranges::any_of(node.inputs, [&](ValueId id) -> bool { return inexact[id]; });
    for (const ValueId output : node.more_outputs) inexact[output] = inexact[node.output];
  }
  return inexact;
}

Status CheckCountsAreExact(const Graph& frozen) {
  const std::vector<std::optional<size_t>> producers = FindProducers(frozen);
  const std::vector<bool> inexact = FindInexact(frozen);
  for (const Node& node : frozen.nodes) {
    if (!Counts(node.op) || !inexact[node.output]) continue;
    const Node* cause = &node;
    while (!IsFloatArithmetic(frozen, *cause)) {
      const ValueId input =
          *std::ranges::find_if(cause->inputs, [&](ValueId id) -> bool { return inexact[id]; });
      cause = &frozen.nodes[producers[input].value()];
    }
    return Unsupported(
        fmt::format("node '{}': the size of its output could differ on a device, since it follows "
                    "the float layer '{}' ({}), which is not bit-reproducible; quantize that "
                    "statically, or end the model earlier with --outputs",
                    node.name, cause->name, NameOf(cause->op)));
  }
  return {};
}

float AllowedError(const Graph& frozen, size_t node, std::span<const Array> inputs,
                   std::span<const Array> nodes) {
  if (!IsFloatArithmetic(frozen, frozen.nodes[node])) return 0;
  const float own = kShareOfOutputRange * RangeOf(nodes[node].values);
  // Its input may hold a mask, and nothing in it cancels.
  if (As<Softmax>(frozen.nodes[node].op) != nullptr) return own;
  float input_range = 0;
  const auto include = [&](ValueId id, const Array& array) {
    if (std::ranges::count(frozen.nodes[node].inputs, id) == 0) return;
    input_range = std::max(input_range, RangeOf(array.values));
  };
  for (size_t i = 0; i < frozen.inputs.size(); ++i) include(frozen.inputs[i].value, inputs[i]);
  for (size_t i = 0; i < node; ++i) include(frozen.nodes[i].output, nodes[i]);
  return own + kShareOfInputRange * input_range;
}

int64_t CountToleranceCalls(const Graph& frozen) {
  constexpr int64_t kElementsInAll = int64_t{1} << 27;
  return 2 + kElementsInAll / (CountActivations(frozen, frozen.default_sizes) + 1);
}

Status WidenTolerances(Graph& frozen, std::span<const Array> inputs, std::optional<int64_t> total) {
  const std::vector<bool> inexact = FindInexact(frozen);
  if (IsSimulateOnly(frozen) || std::ranges::count(inexact, true) == 0) return {};
  TARE_RETURN_IF_ERROR(CheckCountsAreExact(frozen));
  for (Port& output : frozen.outputs) {
    if (!inexact[output.value] || output.tolerance) continue;
    // One step, however the subtraction rounds.
    const auto& grid = frozen.values[output.value].grid;
    output.tolerance = grid ? 1.5f * grid->scale : 0;
  }

  const Disturbed disturbed = Disturb(frozen, inexact);
  const auto node_simulator = MakeNodeSimulator(frozen);
  const auto disturbed_simulator = MakeTorchEngine(disturbed.graph);
  const std::vector<size_t> positions = PositionsOfNodeOutputs(frozen);
  std::mt19937 random;
  const int64_t calls = inputs[0].shape[0];
  const int64_t repeats =
      (std::min(kFewestTrials, CountToleranceCalls(frozen)) - 1) / total.value_or(calls) + 1;
  for (int64_t trial = 0; trial < calls * repeats; ++trial) {
    std::vector<Array> call = OneCall(inputs, trial % calls);
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> nodes, node_simulator->Run(call));
    for (const size_t node : disturbed.nodes) {
      const float amplitude = NoiseAmplitude(frozen, node, call, nodes);
      for (float& x : call.emplace_back(nodes[node]).values) {
        x = amplitude * (static_cast<float>(random()) * 0x1p-31f - 1);
      }
    }
    TARE_ASSIGN_OR_RETURN(const std::vector<Array> outputs, disturbed_simulator->Run(call));
    for (size_t i = 0; i < outputs.size(); ++i) {
      Port& output = frozen.outputs[i];
      if (inexact[output.value]) Widen(output, nodes[positions[output.value]], outputs[i]);
    }
  }
  return {};
}

}  // namespace tare
