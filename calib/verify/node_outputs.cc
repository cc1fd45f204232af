#include "calib/verify/node_outputs.h"

#include <utility>

namespace tare {

std::unique_ptr<Engine> MakeNodeSimulator(Graph frozen) {
  frozen.outputs.clear();
  for (const Node& node : frozen.nodes) frozen.outputs.push_back({node.name, node.output});
  return MakeTorchEngine(std::move(frozen));
}

std::vector<Array> OneCall(std::span<const Array> arrays, int64_t call) {
  std::vector<Array> parts;
  parts.reserve(arrays.size());
  for (const Array& array : arrays) parts.push_back(array.Entry(call));
  return parts;
}

}  // namespace tare
