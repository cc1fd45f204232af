#ifndef TARE_TESTS_SUPPORT_ONNX_MODEL_H_
#define TARE_TESTS_SUPPORT_ONNX_MODEL_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "models/graph/shape.h"

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace tare {

// Writes ONNX files for tests.
//
//   const std::filesystem::path path =
//       TestModel()
//           .Input("x", {Dim::Named("batch"), 3, 8, 8})
//           .Random("w", {4, 3, 3, 3})
//           .Node("Conv", {"x", "w"}, "y", {{"strides", TestModel::List{2, 2}}})
//           .Output("y")
//           .Write();
class TestModel {
 public:
  using List = std::vector<int64_t>;
  using Attributes = std::map<std::string, std::variant<int, float, std::string, List>>;

  explicit TestModel(int opset = 17);
  ~TestModel();

  TestModel& Input(const std::string& name, const Shape& shape);
  // An input of int64.
  TestModel& Integers(const std::string& name, const Shape& shape);
  TestModel& Output(const std::string& name);
  TestModel& Floats(const std::string& name, const List& shape, const std::vector<float>& values);
  TestModel& Ints(const std::string& name, const List& shape, const List& values);
  // A constant of uniform values, the same in every run.
  TestModel& Random(const std::string& name, const List& shape, float min = -1, float max = 1);
  // The node is named "<output>_node".
  TestModel& Node(const std::string& op, const std::vector<std::string>& inputs,
                  const std::string& output, const Attributes& attributes = {});

  // For what the builder cannot express.
  onnx::ModelProto& proto() { return *proto_; }

  // Returns a new file, alone in its folder, under the test's temporary folder.
  std::filesystem::path Write() const;

 private:
  std::unique_ptr<onnx::ModelProto> proto_;
  std::mt19937 random_;
};

}  // namespace tare

#endif  // TARE_TESTS_SUPPORT_ONNX_MODEL_H_
