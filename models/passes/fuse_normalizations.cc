#include <cmath>
#include <optional>
#include <vector>

#include "models/passes/links.h"
#include "models/passes/passes.h"

namespace tare::passes {
namespace {

// The tensor of which `value` is the mean along the last axis.
std::optional<ValueId> Averaged(const Graph& graph, const Links& links, ValueId value) {
  const Node* node = links.Producer(value);
  const Mean* mean = node != nullptr ? As<Mean>(node->op) : nullptr;
  const auto last = static_cast<int32_t>(graph.values[value].shape.size()) - 1;
  if (mean == nullptr || !mean->keep_dims || mean->axes != std::vector{last}) return std::nullopt;
  return node->inputs[0];
}

// The epsilon for which `value` is sqrt(mean(x * x) + epsilon), to the power 1 or -1.
std::optional<float> EpsilonOf(const Graph& graph, const Links& links, ValueId value, ValueId x,
                               int power) {
  const auto table_of = [&](std::optional<ValueId> id) -> const Node* {
    const Node* node = id ? links.Producer(*id) : nullptr;
    return node != nullptr && As<LookupTable>(node->op) != nullptr ? node : nullptr;
  };
  const Node* root = table_of(value);
  const Node* square =
      root != nullptr ? table_of(Averaged(graph, links, root->inputs[0])) : nullptr;
  if (square == nullptr || square->inputs[0] != x ||
      As<LookupTable>(square->op)->expression != Expression() * Expression()) {
    return std::nullopt;
  }
  // Exporters spell the root in several ways.
  const auto radicand = [&](double mean) {
    return std::pow(As<LookupTable>(root->op)->expression(mean), 2 * power);
  };
  const double epsilon = radicand(0);
  for (const double mean : {1e-12, 1e-4, 1.0, 1e6}) {
    if (!(std::abs(radicand(mean) / (mean + epsilon) - 1) < 1e-9) ||
        As<LookupTable>(root->op)->expression(mean) < 0) {
      return std::nullopt;
    }
  }
  return static_cast<float>(epsilon);
}

}  // namespace

void FuseNormalizations(Graph& graph) {
  const Links links(graph);
  for (Node& node : graph.nodes) {
    const auto* pairwise = As<Pairwise>(node.op);
    const bool divides = pairwise != nullptr && pairwise->function == Function::kDivide;
    if ((!divides && As<Multiply>(node.op) == nullptr) || *BoundsOf(node.op) != Bounds{}) continue;
    for (size_t side = 0; side < (divides ? 1 : 2); ++side) {
      const ValueId x = node.inputs[side];
      const std::optional<float> epsilon =
          EpsilonOf(graph, links, node.inputs[1 - side], x, divides ? 1 : -1);
      if (!epsilon) continue;
      const Node* before = links.Producer(x);
      const bool centers = before != nullptr && As<Subtract>(before->op) != nullptr &&
                           *BoundsOf(before->op) == Bounds{} &&
                           Averaged(graph, links, before->inputs[1]) == before->inputs[0];
      node.op = Normalize{*epsilon, centers};
      node.inputs = {centers ? before->inputs[0] : x};
      break;
    }
  }
}

}  // namespace tare::passes
