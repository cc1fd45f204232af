#include "tests/support/onnx_model.h"

#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

namespace tare {
namespace {

onnx::TensorProto& AddTensor(onnx::ModelProto& model, const std::string& name,
                             const TestModel::List& shape, onnx::TensorProto::DataType type) {
  onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(type);
  for (const int64_t size : shape) tensor.add_dims(size);
  return tensor;
}

}  // namespace

TestModel::TestModel(int opset) : proto_(std::make_unique<onnx::ModelProto>()) {
  proto_->set_ir_version(8);
  proto_->add_opset_import()->set_version(opset);
  proto_->mutable_graph()->set_name("test");
}

TestModel::~TestModel() = default;

TestModel& TestModel::Input(const std::string& name, const Shape& shape) {
  onnx::ValueInfoProto& input = *proto_->mutable_graph()->add_input();
  input.set_name(name);
  onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  onnx::TensorShapeProto& dims = *type.mutable_shape();
  for (const Dim& dim : shape) {
    if (dim.is_static()) {
      dims.add_dim()->set_dim_value(dim.factor());
    } else {
      dims.add_dim()->set_dim_param(dim.ToString());
    }
  }
  return *this;
}

TestModel& TestModel::Integers(const std::string& name, const Shape& shape) {
  Input(name, shape);
  onnx::ValueInfoProto& input = *proto_->mutable_graph()->mutable_input()->rbegin();
  input.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::INT64);
  return *this;
}

TestModel& TestModel::Output(const std::string& name) {
  onnx::ValueInfoProto& output = *proto_->mutable_graph()->add_output();
  output.set_name(name);
  output.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  return *this;
}

TestModel& TestModel::Floats(const std::string& name, const List& shape,
                             const std::vector<float>& values) {
  onnx::TensorProto& tensor = AddTensor(*proto_, name, shape, onnx::TensorProto::FLOAT);
  for (const float value : values) tensor.add_float_data(value);
  return *this;
}

TestModel& TestModel::Ints(const std::string& name, const List& shape, const List& values) {
  onnx::TensorProto& tensor = AddTensor(*proto_, name, shape, onnx::TensorProto::INT64);
  for (const int64_t value : values) tensor.add_int64_data(value);
  return *this;
}

TestModel& TestModel::Random(const std::string& name, const List& shape, float min, float max) {
  std::vector<float> values(ElementCount(ToShape(shape)).factor());
  for (float& value : values) value = std::uniform_real_distribution<float>(min, max)(random_);
  return Floats(name, shape, values);
}

TestModel& TestModel::Node(const std::string& op, const std::vector<std::string>& inputs,
                           const std::string& output, const Attributes& attributes) {
  onnx::NodeProto& node = *proto_->mutable_graph()->add_node();
  node.set_name(output + "_node");
  node.set_op_type(op);
  for (const std::string& input : inputs) node.add_input(input);
  node.add_output(output);
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* integer = std::get_if<int>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*integer);
    } else if (const auto* real = std::get_if<float>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(*real);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(*text);
    } else {
      attribute.set_type(onnx::AttributeProto::INTS);
      for (const int64_t entry : std::get<List>(value)) attribute.add_ints(entry);
    }
  }
  return *this;
}

std::filesystem::path TestModel::Write() const {
  std::string folder = ::testing::TempDir() + "onnx_XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot create " + folder);
  std::filesystem::path path = std::filesystem::path(folder) / "model.onnx";
  std::ofstream file(path, std::ios::binary);
  if (!proto_->SerializeToOstream(&file)) throw std::runtime_error("cannot write " + path.string());
  return path;
}

}  // namespace tare
