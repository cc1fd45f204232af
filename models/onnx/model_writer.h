#ifndef TARE_MODELS_ONNX_MODEL_WRITER_H_
#define TARE_MODELS_ONNX_MODEL_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "models/exporting/names.h"
#include "models/graph/graph.h"

namespace onnx {
class ModelProto;
}  // namespace onnx

namespace tare::exporting::to_onnx {

using Sizes = std::vector<int64_t>;
using Attributes = std::map<std::string, std::variant<int64_t, float, std::string, Sizes>>;
using Numbers = std::variant<std::vector<float>, std::vector<uint8_t>, std::vector<uint16_t>,
                             std::vector<int32_t>, Sizes>;

// Writes an ONNX model. It keeps ONNX's headers, which are slow to compile, to itself. Tensors are
// known by their names, which it makes unique.
class ModelWriter {
 public:
  // With the graph's inputs and metadata.
  ModelWriter(const Graph& graph, int opset);
  ~ModelWriter();

  // Whether the file is the work of such a writer.
  static bool Wrote(std::span<const std::byte> file);

  int opset() const { return opset_; }
  // What follows is named after these.
  void Begin(const std::string& layer, const std::string& tensor);

  std::string Constant(const Sizes& shape, const Numbers& numbers);
  std::string Integers(const Sizes& shape, const Sizes& numbers, ElementType type);
  std::string List(const Sizes& numbers) { return Constant({std::ssize(numbers)}, numbers); }
  template <typename T>
  std::string Scalar(T number) {
    return Constant({}, std::vector{number});
  }
  std::string Node(const std::string& op, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {});
  // For an operator with several.
  std::vector<std::string> Outputs(const std::string& op, const std::vector<std::string>& inputs,
                                   size_t count, const Attributes& attributes = {});
  std::string Cast(const std::string& x, ElementType type);

  // `op` is one of the Reduce operators.
  std::string Reduce(const std::string& op, const std::string& x, const Sizes& axes,
                     bool keep_dims);

  // `outputs` become the graph's, under their names.
  Result<std::vector<std::byte>> Finish(const std::vector<std::string>& outputs);

 private:
  const Graph& graph_;
  int opset_;
  std::unique_ptr<onnx::ModelProto> model_;
  UniqueNames nodes_;
  UniqueNames tensors_;
  std::string layer_;
  std::string tensor_;
};

}  // namespace tare::exporting::to_onnx

#endif  // TARE_MODELS_ONNX_MODEL_WRITER_H_
