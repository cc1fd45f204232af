#include "models/tflite/variables.h"

#include <map>
#include <string>

#include "models/tflite/tensor.h"

namespace tare::importing::from_tflite {

void ExposeVariables(const ModelFile& file, SourceGraph& graph) {
  // By variable, the tensor that it holds by now.
  std::map<std::string, std::string> held;
  std::map<std::string, SourceGraph::Node*> last_writes;
  const auto operators = Items(file.graph().operators());
  for (size_t i = 0; i < operators.size(); ++i) {
    SourceGraph::Node& node = graph.nodes[i];
    const tflite::BuiltinOperator code = file.CodeOf(*operators[i]);
    if (code == tflite::BuiltinOperator::VAR_HANDLE) node.outputs.clear();
    const bool writes = code == tflite::BuiltinOperator::ASSIGN_VARIABLE &&
                        node.inputs.size() == 2 && !node.inputs[1].empty();
    const bool reads = code == tflite::BuiltinOperator::READ_VARIABLE && node.inputs.size() == 1 &&
                       node.outputs.size() == 1 && !node.outputs[0].empty();
    if ((!writes && !reads) || node.inputs[0].empty()) continue;
    const std::string variable = node.inputs[0];
    if (writes) {
      held[variable] = node.inputs[1];
      last_writes[variable] = &node;
    } else if (held.try_emplace(variable, variable).second) {
      graph.inputs.push_back(
          {variable, ReadInputShape(*file.tensors()[operators[i]->outputs()->Get(0)])});
      if (graph.types.contains(node.outputs[0]))
        graph.types[variable] = graph.types.at(node.outputs[0]);
    }
    node.inputs = {held[variable]};
    node.prepare = [] {
      return NodeImporter{Variable::kAll, [](const SourceNode& copy) { return copy.input(0); }};
    };
  }
  for (const auto& [variable, node] : last_writes) {
    node->outputs = {variable + "/next"};
    graph.outputs.push_back(node->outputs[0]);
  }
}

}  // namespace tare::importing::from_tflite
