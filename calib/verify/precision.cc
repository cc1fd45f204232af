#include "calib/verify/precision.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <vector>

#include "models/quant/precision.h"

namespace tare {
namespace {

// The fewest bits of any weights, and of any activation. Empty if all are float.
struct Widths {
  std::optional<int32_t> weights;
  std::optional<int32_t> activations;
};

Widths NarrowestOf(const Graph& graph) {
  Widths widths;
  for (const Value& value : graph.values) {
    const AffineParams* grid = AnyGridOf(value);
    if (grid == nullptr) continue;
    std::optional<int32_t>& fewest = value.grid ? widths.activations : widths.weights;
    fewest = std::min(fewest.value_or(kMostBits), BitsOf(*grid));
  }
  return widths;
}

}  // namespace

int64_t CountFloatOps(const Graph& graph) {
  const bool quantized = NarrowestOf(graph).activations || NarrowestOf(graph).weights;
  std::vector<bool> computed_with(graph.values.size(), !quantized);
  int64_t count = 0;
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (RuleOf(node.op) == QuantRule::kSharedGrid && !computed_with[node.output]) continue;
    for (const ValueId input : node.inputs) computed_with[input] = true;
    const ValueId decisive = RuleOf(node.op) == QuantRule::kNoGrid ? node.inputs[0] : node.output;
    if (!graph.values[decisive].grid && !Converts(node.op) && !IsHybrid(graph, node)) ++count;
  }
  return count;
}

std::string DescribePrecision(const Graph& graph) {
  const auto [weights, activations] = NarrowestOf(graph);
  const auto is_dynamic = [](const Node& node) { return DynamicRuleOf(node.op) != nullptr; };
  if (!activations) {
    if (!weights) return "float";
    return std::ranges::any_of(graph.nodes, is_dynamic) ? fmt::format("dynamic int{}", *weights)
                                                        : fmt::format("int{} and float", *weights);
  }
  const int32_t weight_bits = weights.value_or(*activations);
  const std::string widths = weight_bits == *activations && weight_bits >= kDeviceBits
                                 ? fmt::format("int{}", weight_bits)
                                 : fmt::format("W{}A{}", weight_bits, *activations);
  const bool has_int16 =
      *activations <= kDeviceBits && std::ranges::any_of(graph.values, [](const Value& value) {
        return value.grid && BitsOf(*value.grid) > kDeviceBits;
      });
  if (CountFloatOps(graph) > 0) return widths + (has_int16 ? ", int16 and float" : " and float");
  return has_int16 ? widths + " and int16" : widths;
}

}  // namespace tare
