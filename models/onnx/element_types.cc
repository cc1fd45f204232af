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
    if (name == "to" || name == "dtype" || name.starts_with("output_d")) return attribute.i();
    if (name == "value") return attribute.t().data_type();
    if (name == "sparse_value") return attribute.sparse_tensor().values().data_type();
    if (name.starts_with("value_int")) return TensorProto::INT64;
  }
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, node.op_type()) > 0;
  };
  if (is_one_of({"Equal", "Greater", "GreaterOrEqual", "IsInf", "IsNaN", "Less", "LessOrEqual"})) {
    return TensorProto::BOOL;
  }
  if (is_one_of({"ArgMax", "ArgMin", "NonMaxSuppression", "NonZero", "Shape", "Size"}))
    return TensorProto::INT64;
  if (is_one_of({"Constant", "ConstantOfShape"})) return TensorProto::FLOAT;
  if (is_one_of({"ConvInteger", "MatMulInteger"})) return TensorProto::INT32;
  if (is_one_of({"DequantizeLinear"})) return TensorProto::FLOAT;
  if (is_one_of({"DynamicQuantizeLinear"}) ||
      (is_one_of({"QuantizeLinear"}) && node.input_size() < 3))
    return TensorProto::UINT8;
  int source = is_one_of({"CastLike", "Where"}) ? 1 : 0;
  if (is_one_of({"OneHot", "QuantizeLinear"})) source = 2;
  if (is_one_of({"QLinearConv", "QLinearMatMul"})) source = 7;
  return source < node.input_size() ? types[node.input(source)] : int64_t{TensorProto::UNDEFINED};
}

}  // namespace

bool IsHalfPrecision(int64_t data_type) {
  return data_type == TensorProto::FLOAT16 || data_type == TensorProto::BFLOAT16;
}

std::optional<ElementType> ToElementType(int64_t data_type) {
  if (data_type == TensorProto::DOUBLE || IsHalfPrecision(data_type)) return ElementType::kFloat32;
  const auto* found = std::ranges::find(kDataTypes, data_type);
  if (found == kDataTypes.end()) return std::nullopt;
  return static_cast<ElementType>(found - kDataTypes.begin());
}

int64_t ToDataType(ElementType type) { return kDataTypes.at(static_cast<size_t>(type)); }

ElementTypes FindElementTypes(const onnx::GraphProto& graph, ElementTypes types) {
  for (const auto& input : graph.input())
    types[input.name()] = input.type().tensor_type().elem_type();
  for (const auto& tensor : graph.initializer()) types[tensor.name()] = tensor.data_type();
  for (const auto& sparse : graph.sparse_initializer()) {
    types[sparse.values().name()] = sparse.values().data_type();
  }
  for (const onnx::NodeProto& node : graph.node()) {
    const int64_t type = OutputType(node, types);
    for (const std::string& output : node.output()) types[output] = type;
    if (node.output_size() > 1 && (node.op_type() == "TopK" || node.op_type() == "MaxPool"))
      types[node.output(1)] = TensorProto::INT64;
    if (node.output_size() > 1 && node.op_type() == "Dropout")
      types[node.output(1)] = TensorProto::BOOL;
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      // A loop's body has its condition as one more output, before the others.
      const auto& results = attribute.g().output();
      const int extra = results.size() - node.output_size();
      for (int i = 0; attribute.has_g() && extra >= 0 && i < node.output_size(); ++i) {
        types[node.output(i)] = results[extra + i].type().tensor_type().elem_type();
      }
    }
  }
  return types;
}

}  // namespace tare::importing::from_onnx
