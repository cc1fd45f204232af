#include <span>
#include <utility>
#include <vector>

#include "models/graph/roles.h"
#include "models/passes/passes.h"

namespace tare::passes {
namespace {

bool IsPerChannel(const Value& constant, const Value& x) {
  return constant.constant && !x.constant && !constant.shape.empty() &&
         constant.shape.size() <= x.shape.size() && constant.shape.back() == x.shape.back() &&
         ElementCount(constant.shape) == x.shape.back();
}

}  // namespace

void MakeChannelAffines(Graph& graph) {
  // Their constants must not become weights.
  const std::vector<bool> unquantizable = FindUnquantizable(graph);
  for (Node& node : graph.nodes) {
    if (unquantizable[node.output] || node.stays_float) continue;
    const bool subtracts = As<Subtract>(node.op) != nullptr;
    const bool multiplies = As<Multiply>(node.op) != nullptr;
    if (!subtracts && !multiplies && As<Add>(node.op) == nullptr) continue;
    const bool constant_first = graph.values[node.inputs[0]].constant != nullptr;
    const ValueId x = node.inputs[constant_first ? 1 : 0];
    const Value constant = graph.values[node.inputs[constant_first ? 0 : 1]];
    if (!IsPerChannel(constant, graph.values[x])) continue;

    const std::span<const float> elements = constant.elements<float>();
    std::vector<float> scales(elements.size(), subtracts && constant_first ? -1.0f : 1.0f);
    std::vector<float> shifts(elements.size());
    (multiplies ? scales : shifts).assign(elements.begin(), elements.end());
    if (subtracts && !constant_first) {
      for (float& shift : shifts) shift = -shift;
    }
    ChannelAffine affine;
    affine.bounds = *BoundsOf(node.op);
    node.op = affine;
    const Dim& channels = constant.shape.back();
    node.inputs = {x, graph.AddConstant(node.name + "/weights", {channels, 1}, std::move(scales)),
                   graph.AddConstant(node.name + "/bias", {channels}, std::move(shifts))};
  }
}

}  // namespace tare::passes
