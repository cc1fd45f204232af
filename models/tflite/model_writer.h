#ifndef TARE_MODELS_TFLITE_MODEL_WRITER_H_
#define TARE_MODELS_TFLITE_MODEL_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "models/exporting/names.h"
#include "models/graph/graph.h"
#include "models/tflite/tflite_generated.h"
#include "models/tflite/types.h"

namespace tare::exporting::to_tflite {

using Code = tflite::BuiltinOperator;
using Type = tflite::TensorType;
using Ints = std::vector<int32_t>;

// It marks a file as Tare's own.
inline constexpr const char* kDescription = "Exported by Tare";

// What a tensor holds. With a grid, that is int8 or int16.
struct Form {
  Shape shape;
  std::optional<AffineParams> grid;
  Type type = Type::FLOAT32;
};

inline Form FormOf(const Value& value) {
  return {value.shape, value.grid, tflite::ToTensorType(value.type)};
}

// A tensor of the file.
struct Tensor : Form {
  int32_t index = -1;
};

// Writes a TFLite file.
class ModelWriter {
 public:
  // Named dimensions get the graph's default sizes, and are marked as open.
  explicit ModelWriter(const Graph& graph);

  // What follows is named after this.
  void Begin(const std::string& name) { name_ = name; }

  Tensor Add(const Form& form);
  // `scales` are for the entries of `axis`, if the form has no grid.
  Tensor Constant(const Form& form, const Elements& elements, const std::vector<float>& scales = {},
                  int32_t axis = 0);
  Tensor List(const Ints& numbers) { return Constant({{std::ssize(numbers)}}, numbers); }
  // One number of the same kind as `like`.
  Tensor Scalar(const Form& like, float real);

  Tensor Emit(Code code, const std::vector<Tensor>& inputs, const Form& output,
              tflite::BuiltinOptionsUnion options = {});
  template <typename Options>
  Tensor Emit(Code code, const std::vector<Tensor>& inputs, const Form& output, Options options) {
    tflite::BuiltinOptionsUnion any;
    any.Set(std::move(options));
    return Emit(code, inputs, output, std::move(any));
  }

  // These three emit nothing if nothing changes.
  Tensor Requantize(const Tensor& x, const std::optional<AffineParams>& grid);
  Tensor Cast(const Tensor& x, Type type);
  Tensor Clamp(const Tensor& x, const Bounds& bounds);

  Tensor Reshape(const Tensor& x, const Shape& shape);

  // The tensors become the graph's inputs and outputs, under their names.
  std::vector<std::byte> Finish(const std::vector<Tensor>& inputs,
                                const std::vector<Tensor>& outputs);

 private:
  uint32_t AddBuffer(std::vector<uint8_t> bytes);
  tflite::SubGraphT& subgraph() { return *model_.subgraphs[0]; }

  const Graph& graph_;
  tflite::ModelT model_;
  UniqueNames names_;
  std::string name_;
};

}  // namespace tare::exporting::to_tflite

#endif  // TARE_MODELS_TFLITE_MODEL_WRITER_H_
