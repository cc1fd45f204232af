#include "models/onnx/import.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

#include "models/importing/source_graph.h"
#include "models/onnx/element_types.h"
#include "models/onnx/model_file.h"
#include "models/onnx/operators.h"
#include "models/onnx/squeeze.h"
#include "models/onnx/tensor_proto.h"

namespace tare::importing::from_onnx {
namespace {

namespace fs = std::filesystem;

// `type` is that of the node's outputs.
Result<NodeImporter> Prepare(const onnx::NodeProto& proto, int opset, const fs::path& folder,
                             int64_t type) {
  const Operator* op = IsStandardDomain(proto.domain()) ? FindOperator(proto.op_type()) : nullptr;
  if (op == nullptr) return Unsupported("this operator is not supported");
  TARE_ASSIGN_OR_RETURN(Attributes attributes, ReadAttributes(proto, opset, folder));
  TARE_RETURN_IF_ERROR(CheckChoices(op->name, attributes));
  if (op->name == "CastLike") attributes.Set("to", type);
  auto import = [op, opset,
                 attributes = std::move(attributes)](SourceNode common) -> Result<Tensor> {
    OnnxNode node{std::move(common), opset, attributes};
    TARE_ASSIGN_OR_RETURN(Shape unsure_axes, FollowUnsureAxes(op->name, node));
    TARE_ASSIGN_OR_RETURN(Tensor output, op->import(node));
    if (!output.literal) output.unsure_axes = std::move(unsure_axes);
    if (node.attributes.unread().empty()) return output;
    return Unsupported(
        fmt::format("its attribute '{}' is not supported", *node.attributes.unread().begin()));
  };
  return NodeImporter{op->variable, std::move(import), op->splits};
}

SourceGraph::Node Describe(const onnx::NodeProto& proto, int opset, const fs::path& folder,
                           int64_t type) {
  SourceGraph::Node node{
      .name = proto.name().empty() && proto.output_size() > 0 ? proto.output(0) : proto.name(),
      .type = (IsStandardDomain(proto.domain()) ? "" : proto.domain() + ".") + proto.op_type(),
      .inputs = {proto.input().begin(), proto.input().end()},
      .outputs = {proto.output().begin(), proto.output().end()},
      .prepare = [&proto, opset, &folder, type] { return Prepare(proto, opset, folder, type); }};
  if (node.type == "Shape" || node.type == "Size") node.read_inputs = 0;
  if (node.type == "CastLike") node.read_inputs = 1;
  return node;
}

// The result refers to the arguments.
SourceGraph Describe(const onnx::GraphProto& proto, int opset, const fs::path& folder) {
  SourceGraph graph;
  std::set<std::string> constants;
  const auto add_constant = [&](const std::string& name, const auto& tensor) {
    constants.insert(name);
    graph.constants.push_back({name, [&tensor, &folder] { return ReadTensor(tensor, folder); }});
  };
  for (const auto& tensor : proto.initializer()) add_constant(tensor.name(), tensor);
  for (const auto& tensor : proto.sparse_initializer())
    add_constant(tensor.values().name(), tensor);
  for (const onnx::ValueInfoProto& input : proto.input()) {
    if (!constants.contains(input.name()))
      graph.inputs.push_back({input.name(), ReadInputShape(input)});
  }
  ElementTypes types = FindElementTypes(proto);
  for (const onnx::NodeProto& node : proto.node()) {
    const int64_t type = node.output_size() > 0 ? types[node.output(0)] : 0;
    graph.nodes.push_back(Describe(node, opset, folder, type));
  }
  for (const auto& [name, data_type] : types) {
    if (const std::optional<ElementType> type = ToElementType(data_type)) graph.types[name] = *type;
  }
  for (const onnx::ValueInfoProto& output : proto.output()) graph.outputs.push_back(output.name());
  return graph;
}

Status CheckNotQuantized(const SourceGraph& source) {
  for (const SourceGraph::Node& node : source.nodes) {
    const auto has = [&](const char* part) { return node.type.find(part) != std::string::npos; };
    if (std::ranges::any_of(std::array{"uantizeLinear", "QLinear", "Integer", "MatMulNBits"},
                            has)) {
      return AlreadyQuantized(node.Describe());
    }
  }
  return {};
}

Result<Graph> ImportFile(const fs::path& path, const Options& options, int64_t* external_bytes) {
  onnx::ModelProto model;
  TARE_RETURN_IF_ERROR(ReadModel(path, model));
  TARE_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  const fs::path folder = path.parent_path();
  SourceGraph source = Describe(model.graph(), opset, folder);
  const int64_t external = CountExternalBytes(model.graph(), folder);
  source.file_bytes = static_cast<int64_t>(model.ByteSizeLong()) + external;
  TARE_RETURN_IF_ERROR(CheckNotQuantized(source));
  TARE_ASSIGN_OR_RETURN(Graph graph, Import(source, options));
  for (const auto& entry : model.metadata_props()) graph.metadata[entry.key()] = entry.value();
  if (external_bytes != nullptr) *external_bytes = external;
  return graph;
}

}  // namespace
}  // namespace tare::importing::from_onnx

namespace tare {

Result<Graph> ImportOnnx(const std::filesystem::path& path, const importing::Options& options,
                         int64_t* external_bytes) {
  return At(path.string(), importing::from_onnx::ImportFile(path, options, external_bytes));
}

}  // namespace tare
