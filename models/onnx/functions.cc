#include "models/onnx/functions.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <exception>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "models/onnx/element_types.h"
#include "models/onnx/model_file.h"

namespace tare::importing::from_onnx {
namespace {

onnx::TypeProto TypeOf(const std::optional<Tensor>& tensor) {
  onnx::TypeProto type;
  if (!tensor) return type;
  type.mutable_tensor_type()->set_elem_type(static_cast<int32_t>(ToDataType(tensor->type)));
  onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
  for (const Dim& size : tensor->shape) {
    onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
    if (size.is_static()) dim.set_dim_value(size.factor());
  }
  return type;
}

// Gives the body's nodes the caller's name and attributes, and leaves out the inputs that it lacks.
void Bind(onnx::GraphProto& body, const onnx::NodeProto& caller, const std::string& name,
          const onnx::OpSchema& schema, const std::set<std::string>& absent) {
  for (onnx::NodeProto& node : *body.mutable_node()) {
    node.set_name(name);
    for (std::string& input : *node.mutable_input()) {
      if (absent.contains(input)) input.clear();
    }
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) Bind(*attribute.mutable_g(), caller, name, schema, absent);
      if (attribute.ref_attr_name().empty()) continue;
      const std::string own_name = attribute.name();
      const auto given = std::ranges::find(caller.attribute(), attribute.ref_attr_name(),
                                           &onnx::AttributeProto::name);
      attribute = given != caller.attribute().end()
                      ? *given
                      : schema.attributes().at(attribute.ref_attr_name()).default_value;
      attribute.set_name(own_name);
    }
    auto& attributes = *node.mutable_attribute();
    attributes.erase(std::remove_if(attributes.begin(), attributes.end(),
                                    [](const auto& each) { return !each.has_type(); }),
                     attributes.end());
  }
}

Result<FunctionBody> Build(const onnx::NodeProto& node, const onnx::OpSchema& schema,
                           const SourceNode& imported) {
  std::vector<onnx::TypeProto> types;
  for (const auto& input : imported.inputs) types.push_back(TypeOf(input));
  onnx::FunctionProto function;
  if (schema.HasFunction()) {
    function = *schema.GetFunction(schema.function_opset_versions().back());
  } else if (!schema.BuildContextDependentFunction(
                 onnx::FunctionBodyBuildContextImpl(node, types), function,
                 schema.context_dependent_function_opset_versions().back())) {
    return Unsupported("it is not supported with these inputs and attributes");
  }
  FunctionBody body{.opset = schema.since_version()};
  for (const onnx::OperatorSetIdProto& used : function.opset_import()) {
    if (IsStandardDomain(used.domain())) body.opset = static_cast<int>(used.version());
  }
  *body.graph.mutable_node() = function.node();
  std::set<std::string> absent;
  for (int i = 0; i < function.input_size(); ++i) {
    if (!imported.Has(i)) {
      absent.insert(function.input(i));
      continue;
    }
    onnx::ValueInfoProto& input = *body.graph.add_input();
    input.set_name(function.input(i));
    *input.mutable_type() = types[i];
  }
  for (int i = 0; i < std::min(node.output_size(), function.output_size()); ++i) {
    // The first stands in for one that is left out.
    body.graph.add_output()->set_name(function.output(node.output(i).empty() ? 0 : i));
  }
  Bind(body.graph, node, imported.name, schema, absent);
  return body;
}

}  // namespace

bool HasFunctionBody(const onnx::NodeProto& node, int opset) {
  // The library still has the older constants.
  if (node.op_type() == "HammingWindow" && opset >= 29) return false;
  const onnx::OpSchema* schema = IsStandardDomain(node.domain())
                                     ? onnx::OpSchemaRegistry::Schema(node.op_type(), opset)
                                     : nullptr;
  return schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction());
}

Result<FunctionBody> BuildFunctionBody(const onnx::NodeProto& node, int opset,
                                       const SourceNode& imported) {
  try {
    return Build(node, *onnx::OpSchemaRegistry::Schema(node.op_type(), opset), imported);
  } catch (const std::exception& error) {
    return InvalidModel(error.what());
  }
}

}  // namespace tare::importing::from_onnx
