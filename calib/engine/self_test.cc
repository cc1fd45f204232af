#include "calib/engine/self_test.h"

#include <utility>

#include "calib/engine/engine.h"
#include "sdk/format/self_test.h"

namespace tare {

Result<std::vector<Codes>> SimulateNodes(const Graph& frozen, std::span<const Array> inputs) {
  Graph exposed = frozen;
  exposed.outputs.clear();
  for (const Node& node : frozen.nodes) exposed.outputs.push_back({node.name, node.output});
  TARE_ASSIGN_OR_RETURN(const std::vector<Array> results,
                        MakeTorchEngine(std::move(exposed))->Run(inputs));

  std::vector<Codes> nodes;
  for (const Array& result : results) {
    const AffineParams grid = frozen.values[frozen.nodes[nodes.size()].output].grid.value();
    Codes& codes = nodes.emplace_back(Codes{{result.shape.begin() + 1, result.shape.end()}});
    for (const float x : result.values)
      codes.values.push_back(static_cast<int8_t>(Quantize(x, grid)));
  }
  return nodes;
}

std::vector<Array> SelfTestInputs(const Graph& frozen, uint64_t seed) {
  std::vector<Array> inputs;
  for (const Port& port : frozen.inputs) {
    const Value& value = frozen.values[port.value];
    const int64_t count = ElementCount(value.shape).Evaluate(frozen.default_sizes).value();
    Array input{Evaluate(value.shape, frozen.default_sizes).value()};
    input.shape.insert(input.shape.begin(), 1);
    for (const int8_t code : format::GenerateInput(seed, inputs.size(), count)) {
      input.values.push_back(Dequantize(code, value.grid.value()));
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

Status AddSelfTest(Graph& frozen) {
  SelfTest test{.seed = 1};
  TARE_ASSIGN_OR_RETURN(const auto nodes, SimulateNodes(frozen, SelfTestInputs(frozen, test.seed)));
  for (const Codes& codes : nodes) test.digests.push_back(format::Digest(codes.values));
  frozen.self_test = std::move(test);
  return {};
}

}  // namespace tare
