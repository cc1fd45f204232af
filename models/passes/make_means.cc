#include "models/passes/passes.h"

namespace tare::passes {
namespace {

bool Covers(const WindowAxis& axis, const Dim& input) {
  return input == axis.size && axis.pad_before == 0 && axis.pad_after == 0;
}

}  // namespace

void MakeMeans(Graph& graph) {
  for (Node& node : graph.nodes) {
    const auto* pool = As<AveragePool>(node.op);
    if (pool == nullptr) continue;
    const Shape& input = graph.values[node.inputs[0]].shape;
    if (Covers(pool->window.height, input[1]) && Covers(pool->window.width, input[2])) {
      node.op = Mean{{.axes = {1, 2}, .keep_dims = true}};
    }
  }
}

}  // namespace tare::passes
