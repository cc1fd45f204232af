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
  for (const Array& array : arrays) {
    const size_t length = array.values.size() / array.shape[0];
    const auto values = std::span(array.values).subspan(call * length, length);
    parts.push_back({array.shape, {values.begin(), values.end()}});
    parts.back().shape[0] = 1;
  }
  return parts;
}

}  // namespace tare
