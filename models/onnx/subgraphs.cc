#include "models/onnx/subgraphs.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_map>
#include <utility>

#include "models/importing/source_graph.h"
#include "models/onnx/tensor_proto.h"

namespace tare::importing::from_onnx {
namespace {

const onnx::GraphProto& GraphOf(const onnx::NodeProto& node, const char* name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? onnx::GraphProto::default_instance() : found->g();
}

// Apart from constants.
std::vector<std::string> TypesIn(const onnx::GraphProto& graph) {
  std::vector<std::string> types;
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.op_type() != "Constant") types.push_back(node.op_type());
    std::ranges::move(FindInnerTypes(node), std::back_inserter(types));
  }
  return types;
}

bool HoldsNetwork(const onnx::GraphProto& graph) {
  return SourceGraph::Node{.inner_types = TypesIn(graph)}.MayHaveWeights();
}

}  // namespace

std::vector<std::string> FindCaptures(const onnx::GraphProto& graph) {
  std::set<std::string> read;
  for (const onnx::ValueInfoProto& output : graph.output()) read.insert(output.name());
  for (const onnx::NodeProto& node : graph.node()) {
    read.insert(node.input().begin(), node.input().end());
    for (const std::string& name : FindCaptures(node)) read.insert(name);
  }
  read.erase("");
  for (const onnx::ValueInfoProto& input : graph.input()) read.erase(input.name());
  for (const onnx::TensorProto& tensor : graph.initializer()) read.erase(tensor.name());
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer())
    read.erase(tensor.values().name());
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& output : node.output()) read.erase(output);
  }
  return {read.begin(), read.end()};
}

std::vector<std::string> FindCaptures(const onnx::NodeProto& node) {
  std::set<std::string> read;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const std::string& name : FindCaptures(attribute.g())) read.insert(name);
  }
  return {read.begin(), read.end()};
}

std::vector<std::string> FindInnerTypes(const onnx::NodeProto& node) {
  std::vector<std::string> types;
  for (const onnx::AttributeProto& attribute : node.attribute())
    std::ranges::move(TypesIn(attribute.g()), std::back_inserter(types));
  return types;
}

bool SqueezesIfItCan(const onnx::NodeProto& node) {
  using Types = std::vector<std::string>;
  return TypesIn(GraphOf(node, "then_branch")) == Types{"Squeeze"} &&
         TypesIn(GraphOf(node, "else_branch")) == Types{"Identity"};
}

std::map<std::string, int64_t> FindSwitches(const onnx::GraphProto& graph) {
  std::unordered_map<std::string, const onnx::TensorProto*> constants;
  for (const onnx::TensorProto& tensor : graph.initializer()) constants[tensor.name()] = &tensor;
  // By tensor, the other that it is compared with or copied from.
  std::unordered_map<std::string, std::pair<std::string, int64_t>> tests;
  std::unordered_map<std::string, std::string> copies;
  const auto original = [&](const std::string& name) {
    return copies.contains(name) ? copies.at(name) : name;
  };
  std::map<std::string, int64_t> switches;
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.output_size() == 0) continue;
    const std::string& type = node.op_type();
    if (type == "Constant" && node.attribute_size() == 1)
      constants[node.output(0)] = &node.attribute(0).t();
    if (node.input_size() == 0) continue;
    if (type == "Cast" || type == "Identity" || type == "Not")
      copies[node.output(0)] = original(node.input(0));
    if (type == "Equal" && node.input_size() == 2 && constants.contains(node.input(1))) {
      const Result<Literal> number = ReadTensor(*constants.at(node.input(1)), {});
      if (number.ok() && number->dims() != nullptr && number->size() == 1)
        tests[node.output(0)] = {original(node.input(0)), number->dims()->front().factor()};
    }
    const auto test = tests.find(original(node.input(0)));
    if (type == "If" && test != tests.end() && HoldsNetwork(GraphOf(node, "then_branch")) &&
        HoldsNetwork(GraphOf(node, "else_branch"))) {
      switches.insert(test->second);
    }
  }
  return switches;
}

}  // namespace tare::importing::from_onnx
