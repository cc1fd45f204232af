#include "calib/verify/node_outputs.h"

#include <utility>

namespace tare {

std::vector<ValueId> NodeOutputs(const Graph& graph) {
  std::vector<ValueId> outputs;
  for (const Node& node : graph.nodes) outputs.push_back(node.output);
  for (const Node& node : graph.nodes)
    outputs.insert(outputs.end(), node.more_outputs.begin(), node.more_outputs.end());
  return outputs;
}

std::vector<size_t> PositionsOfNodeOutputs(const Graph& graph) {
  std::vector<size_t> positions(graph.values.size());
  size_t next = 0;
  for (const ValueId id : NodeOutputs(graph)) positions[id] = next++;
  return positions;
}

std::unique_ptr<Engine> MakeNodeSimulator(Graph frozen) {
  frozen.outputs.clear();
  for (const ValueId id : NodeOutputs(frozen))
    frozen.outputs.push_back({frozen.values[id].name, id});
  return MakeTorchEngine(std::move(frozen));
}

}  // namespace tare
