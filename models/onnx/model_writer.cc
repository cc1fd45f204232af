#include "models/onnx/model_writer.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>

#include "models/onnx/element_types.h"
#include "sdk/format/integers.h"

namespace tare::exporting::to_onnx {
namespace {

constexpr const char* kProducer = "Tare";

using onnx::TensorProto;

void Describe(const Graph& graph, const Port& port, onnx::ValueInfoProto& info) {
  info.set_name(port.name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(
      static_cast<int32_t>(importing::from_onnx::ToDataType(graph.values[port.value].type)));
  auto& shape = *type.mutable_shape();
  for (const Dim& dim : graph.values[port.value].shape) {
    dim.is_static() ? shape.add_dim()->set_dim_value(dim.factor())
                    : shape.add_dim()->set_dim_param(dim.ToString());
  }
}

struct SetAttribute {
  onnx::AttributeProto& proto;

  void operator()(int64_t number) const {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(number);
  }
  void operator()(float number) const {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(number);
  }
  void operator()(const std::string& text) const {
    proto.set_type(onnx::AttributeProto::STRING);
    proto.set_s(text);
  }
  void operator()(const Sizes& numbers) const {
    proto.set_type(onnx::AttributeProto::INTS);
    for (const int64_t number : numbers) proto.add_ints(number);
  }
};

}  // namespace

bool ModelWriter::Wrote(std::span<const std::byte> file) {
  onnx::ModelProto model;
  return file.size() <= INT32_MAX &&
         model.ParseFromArray(file.data(), static_cast<int>(file.size())) &&
         model.producer_name() == kProducer;
}

ModelWriter::ModelWriter(const Graph& graph, int opset)
    : graph_(graph), opset_(opset), model_(std::make_unique<onnx::ModelProto>()) {
  // The oldest that has the opset.
  model_->set_ir_version(opset < 19 ? 7 : opset < 21 ? 9 : 10);
  model_->set_producer_name(kProducer);
  model_->add_opset_import()->set_version(opset);
  model_->mutable_graph()->set_name("main");
  for (const auto& [key, value] : graph.metadata) {
    auto& entry = *model_->add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  for (const Port& input : graph.inputs) {
    Describe(graph, input, *model_->mutable_graph()->add_input());
    tensors_.Take(input.name);
  }
  for (const Port& output : graph.outputs) {
    Describe(graph, output, *model_->mutable_graph()->add_output());
    tensors_.Take(output.name);
  }
}

ModelWriter::~ModelWriter() = default;

void ModelWriter::Begin(const std::string& layer, const std::string& tensor) {
  layer_ = layer;
  tensor_ = tensor;
}

std::string ModelWriter::Constant(const Sizes& shape, const Numbers& numbers) {
  // In the order of Numbers.
  constexpr std::array kTypes = {TensorProto::FLOAT, TensorProto::UINT8, TensorProto::UINT16,
                                 TensorProto::INT32, TensorProto::INT64};
  TensorProto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(tensors_.Take(layer_ + "/constant"));
  tensor.set_data_type(kTypes.at(numbers.index()));
  for (const int64_t size : shape) tensor.add_dims(size);
  std::visit(
      [&](const auto& held) { tensor.set_raw_data(held.data(), held.size() * sizeof(held[0])); },
      numbers);
  return tensor.name();
}

std::string ModelWriter::Integers(const Sizes& shape, const Sizes& numbers, ElementType type) {
  const std::vector<std::byte> bytes = format::EncodeIntegers(numbers, type);
  std::string name = Constant(shape, Sizes());
  TensorProto& tensor = *model_->mutable_graph()->mutable_initializer()->rbegin();
  tensor.set_data_type(static_cast<int32_t>(importing::from_onnx::ToDataType(type)));
  tensor.set_raw_data(bytes.data(), bytes.size());
  return name;
}

std::string ModelWriter::Node(const std::string& op, const std::vector<std::string>& inputs,
                              const Attributes& attributes) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  // The layer's own names are kept for the node that does its work.
  const bool assists = op.ends_with("uantizeLinear") || op == "Transpose";
  const std::string suffix = assists ? "/" + op : "";
  node.set_op_type(op);
  node.set_name(nodes_.Take(layer_ + suffix));
  node.add_output(tensors_.Take(tensor_ + suffix));
  for (const std::string& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit(SetAttribute{attribute}, value);
  }
  return node.output(0);
}

std::vector<std::string> ModelWriter::Outputs(const std::string& op,
                                              const std::vector<std::string>& inputs, size_t count,
                                              const Attributes& attributes) {
  std::vector outputs{Node(op, inputs, attributes)};
  while (outputs.size() < count) {
    outputs.push_back(tensors_.Take(outputs[0]));
    model_->mutable_graph()->mutable_node()->rbegin()->add_output(outputs.back());
  }
  return outputs;
}

std::string ModelWriter::Cast(const std::string& x, ElementType type) {
  return Node("Cast", {x}, {{"to", importing::from_onnx::ToDataType(type)}});
}

std::string ModelWriter::Reduce(const std::string& op, const std::string& x, const Sizes& axes,
                                bool keep_dims) {
  const Attributes::value_type keep = {"keepdims", int64_t{keep_dims}};
  return opset_ < 18 && op != "ReduceSum" ? Node(op, {x}, {{"axes", axes}, keep})
                                          : Node(op, {x, List(axes)}, {keep});
}

Result<std::vector<std::byte>> ModelWriter::Finish(const std::vector<std::string>& outputs) {
  std::map<std::string, std::string> renamed;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& name = graph_.outputs[i].name;
    if (outputs[i] == name) continue;
    Begin(name, name);
    const bool is_port = renamed.contains(outputs[i]) ||
                         std::ranges::count(graph_.inputs, outputs[i], &Port::name) > 0;
    renamed[is_port ? Node("Identity", {outputs[i]}) : outputs[i]] = name;
  }
  for (onnx::NodeProto& node : *model_->mutable_graph()->mutable_node()) {
    for (auto* names : {node.mutable_input(), node.mutable_output()}) {
      for (std::string& name : *names) {
        if (renamed.contains(name)) name = renamed.at(name);
      }
    }
  }
  const size_t size = model_->ByteSizeLong();
  if (size > INT32_MAX)
    return Unsupported("it would exceed 2 GiB, the most that an ONNX file holds");
  std::vector<std::byte> file(size);
  if (!model_->SerializeToArray(file.data(), static_cast<int>(size)))
    return Internal("ONNX could not write it");
  return file;
}

}  // namespace tare::exporting::to_onnx
