#include "models/onnx/element_types.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

namespace tare::importing::from_onnx {
namespace {

using onnx::TensorProto;

// In the order of ElementType.
constexpr std::array kDataTypes = {TensorProto::INT8,  TensorProto::INT32, TensorProto::INT64,
                                   TensorProto::FLOAT, TensorProto::BOOL,  TensorProto::UINT8,
                                   TensorProto::INT16};

// Of a node's outputs, as far as its operator is supported.
int64_t OutputType(const onnx::NodeProto& node, ElementTypes& types) {
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const std::string& name = attribute.name();
    if (name == "to") return attribute.i();
    if (name == "value") return attribute.t().data_type();
    if (name == "sparse_value") return attribute.sparse_tensor().values().data_type();
    if (name.starts_with("value_int")) return TensorProto::INT64;
  }
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, node.op_type()) > 0;
  };
  if (is_one_of({"Equal", "Greater", "GreaterOrEqual", "IsNaN", "Less", "LessOrEqual"})) {
    return TensorProto::BOOL;
  }
  if (is_one_of({"ArgMax", "NonMaxSuppression", "NonZero", "Shape", "Size"}))
    return TensorProto::INT64;
  if (is_one_of({"Constant", "ConstantOfShape"})) return TensorProto::FLOAT;
  const int source = is_one_of({"CastLike", "Where"}) ? 1 : 0;
  return source < node.input_size() ? types[node.input(source)] : int64_t{TensorProto::UNDEFINED};
}

}  // namespace

std::optional<ElementType> ToElementType(int64_t data_type) {
  const auto* found = std::ranges::find(kDataTypes, data_type);
  if (found == kDataTypes.end()) return std::nullopt;
  return static_cast<ElementType>(found - kDataTypes.begin());
}

int64_t ToDataType(ElementType type) { return kDataTypes.at(static_cast<size_t>(type)); }

ElementTypes FindElementTypes(const onnx::GraphProto& graph) {
  ElementTypes types;
  for (const auto& input : graph.input())
    types[input.name()] = input.type().tensor_type().elem_type();
  for (const auto& tensor : graph.initializer()) types[tensor.name()] = tensor.data_type();
  for (const auto& sparse : graph.sparse_initializer()) {
    types[sparse.values().name()] = sparse.values().data_type();
  }
  for (const onnx::NodeProto& node : graph.node()) {
    const int64_t type = OutputType(node, types);
    for (const std::string& output : node.output()) types[output] = type;
    if (node.op_type() == "TopK" && node.output_size() > 1)
      types[node.output(1)] = TensorProto::INT64;
  }
  return types;
}

}  // namespace tare::importing::from_onnx
