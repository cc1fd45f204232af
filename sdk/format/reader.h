#ifndef TARE_SDK_FORMAT_READER_H_
#define TARE_SDK_FORMAT_READER_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <string>
#include <vector>

#include "sdk/arith/affine.h"
#include "sdk/arith/element_type.h"
#include "sdk/arith/sampling.h"
#include "sdk/arith/window.h"
#include "sdk/format/model_generated.h"  // IWYU pragma: export

// Typed views of a model that has been verified.
namespace tare::format {

inline constexpr uint32_t kVersion = 2;
inline constexpr size_t kBufferAlignment = 64;

// A tensor's shape, once its named dimensions have sizes.
using Sizes = std::vector<size_t>;

size_t Product(std::span<const size_t> sizes);
std::string ToString(const Sizes& sizes);

// Whether the bytes start as a .tare file does. They need not be verified.
bool HasIdentifier(std::span<const std::byte> file);

template <typename T>
std::span<const T> SpanOf(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? std::span<const T>() : std::span(vector->data(), vector->size());
}

inline ElementType TypeOf(const schema::Tensor& tensor) {
  return static_cast<ElementType>(tensor.type());
}
inline bool IsFloat(const schema::Tensor& tensor) {
  return tensor.type() == schema::ElementType::Float32;
}
inline bool HasScales(const schema::Tensor& tensor) { return !SpanOf(tensor.scales()).empty(); }
inline bool IsQuantized(const schema::Tensor& tensor) {
  return !IsFloat(tensor) && HasScales(tensor);
}
// Booleans included, and quantized values not.
inline bool HoldsIntegers(const schema::Tensor& tensor) {
  return !IsFloat(tensor) && !HasScales(tensor);
}

// Whether a dimension follows from the inputs' own.
inline bool IsDerived(const schema::Model& model, uint32_t dimension) {
  return model.dimensions()->Get(dimension)->default_size() == 0;
}

// Whether the model has grids that no kernel takes. All its real numbers are then float.
bool IsSimulateOnly(const schema::Model& model);

AffineParams GridOf(const schema::Tensor& tensor);
std::vector<AffineParams> ChannelGridsOf(const schema::Tensor& weights);
Window2d WindowOf(const schema::Window& window);
Bounds BoundsOf(const schema::Bounds* bounds);
inline SliceAxis AxisOf(const schema::SliceAxis& axis) {
  return {axis.start(), axis.end(), axis.step()};
}
inline ResizeAxis AxisOf(const schema::ResizeAxis& axis) {
  return {static_cast<Coordinates>(axis.coordinates()), axis.scale()};
}

template <typename Op, typename... Ops>
concept AnyOf = (std::same_as<Op, Ops> || ...);
template <typename Op>
concept Broadcasting = AnyOf<Op, schema::Add, schema::Subtract, schema::Multiply, schema::Minimum,
                             schema::Maximum, schema::PRelu, schema::Pairwise,
                             schema::IntegerArithmetic, schema::Compare, schema::Select>;
template <typename Op>
concept Resizing = AnyOf<Op, schema::ResizeNearest, schema::ResizeBilinear>;

std::span<const std::byte> ContentsOf(const schema::Model& model, const schema::Buffer& buffer);

// As they are stored: for narrow codes, use CodesOf.
template <typename T>
std::span<const T> ElementsOf(const schema::Model& model, const schema::Tensor& constant) {
  const auto bytes = ContentsOf(model, *model.buffers()->Get(constant.buffer().value_or(0)));
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

// The elements of an int8 constant, unpacked.
std::vector<int8_t> CodesOf(const schema::Model& model, const schema::Tensor& constant);

// A node together with its tensors.
class Layer {
 public:
  // Positions among the inputs of the operators that have them.
  static constexpr uint32_t kWeights = 1;
  static constexpr uint32_t kBias = 2;
  static constexpr uint32_t kTable = 1;

  Layer(const schema::Model& model, const schema::Node& node) : model_(&model), node_(&node) {}

  const schema::Node& node() const { return *node_; }
  // "node 'conv1'", for errors.
  std::string Where() const { return "node '" + node_->name()->str() + "'"; }

  uint32_t input_count() const { return node_->inputs()->size(); }
  // The tensors that it reads as it runs: all its inputs except weights, biases and tables.
  std::span<const uint32_t> activation_inputs() const;
  const schema::Tensor& input(uint32_t i) const {
    return *model_->tensors()->Get(node_->inputs()->Get(i));
  }
  const schema::Tensor& output() const { return *model_->tensors()->Get(node_->output()); }
  // For a Convert, whether it dequantizes.
  bool is_float() const { return IsFloat(output()); }
  bool holds_integers() const { return HoldsIntegers(output()); }
  // Whether it is a matrix product in integers whose result is float.
  bool is_hybrid() const {
    return node_->op_type() == schema::Op::FullyConnected && is_float() &&
           !IsFloat(input(kWeights));
  }
  AffineParams input_grid(uint32_t i = 0) const { return GridOf(input(i)); }
  AffineParams output_grid() const { return GridOf(output()); }

  template <typename T>
  std::span<const T> constant(uint32_t i) const {
    return ElementsOf<T>(*model_, input(i));
  }

  // For integer operators with weights: their codes, less the zero points. Narrow
  // ones are unpacked into `storage`.
  std::span<const int8_t> CenteredWeights(std::vector<int8_t>& storage) const;
  // For the same: each output channel's ProductMultiplier.
  std::vector<float> Multipliers() const;

  // Calls `visitor` with the operator's own table. Every visitor must take
  // every operator.
  template <typename Visitor>
  auto Visit(const Visitor& visitor) const {
    switch (node_->op_type()) {
      case schema::Op::Conv:
        return visitor(*node_->op_as_Conv());
      case schema::Op::FullyConnected:
        return visitor(*node_->op_as_FullyConnected());
      case schema::Op::ChannelAffine:
        return visitor(*node_->op_as_ChannelAffine());
      case schema::Op::Add:
        return visitor(*node_->op_as_Add());
      case schema::Op::Subtract:
        return visitor(*node_->op_as_Subtract());
      case schema::Op::Multiply:
        return visitor(*node_->op_as_Multiply());
      case schema::Op::Lookup:
        return visitor(*node_->op_as_Lookup());
      case schema::Op::MaxPool:
        return visitor(*node_->op_as_MaxPool());
      case schema::Op::AveragePool:
        return visitor(*node_->op_as_AveragePool());
      case schema::Op::Mean:
        return visitor(*node_->op_as_Mean());
      case schema::Op::Concat:
        return visitor(*node_->op_as_Concat());
      case schema::Op::Pad:
        return visitor(*node_->op_as_Pad());
      case schema::Op::Reshape:
        return visitor(*node_->op_as_Reshape());
      case schema::Op::Transpose:
        return visitor(*node_->op_as_Transpose());
      case schema::Op::Softmax:
        return visitor(*node_->op_as_Softmax());
      case schema::Op::Convert:
        return visitor(*node_->op_as_Convert());
      case schema::Op::Minimum:
        return visitor(*node_->op_as_Minimum());
      case schema::Op::Maximum:
        return visitor(*node_->op_as_Maximum());
      case schema::Op::PRelu:
        return visitor(*node_->op_as_PRelu());
      case schema::Op::Slice:
        return visitor(*node_->op_as_Slice());
      case schema::Op::ResizeNearest:
        return visitor(*node_->op_as_ResizeNearest());
      case schema::Op::ResizeBilinear:
        return visitor(*node_->op_as_ResizeBilinear());
      case schema::Op::ArgMax:
        return visitor(*node_->op_as_ArgMax());
      case schema::Op::Pairwise:
        return visitor(*node_->op_as_Pairwise());
      case schema::Op::MatMul:
        return visitor(*node_->op_as_MatMul());
      case schema::Op::Normalize:
        return visitor(*node_->op_as_Normalize());
      case schema::Op::Gather:
        return visitor(*node_->op_as_Gather());
      case schema::Op::Embedding:
        return visitor(*node_->op_as_Embedding());
      case schema::Op::Positions:
        return visitor(*node_->op_as_Positions());
      case schema::Op::AxisSize:
        return visitor(*node_->op_as_AxisSize());
      case schema::Op::Reduce:
        return visitor(*node_->op_as_Reduce());
      case schema::Op::Cast:
        return visitor(*node_->op_as_Cast());
      case schema::Op::IntegerArithmetic:
        return visitor(*node_->op_as_IntegerArithmetic());
      case schema::Op::Compare:
        return visitor(*node_->op_as_Compare());
      case schema::Op::Select:
        return visitor(*node_->op_as_Select());
      case schema::Op::Scan:
        return visitor(*node_->op_as_Scan());
      case schema::Op::NONE:
        break;
    }
    std::abort();
  }

 private:
  const schema::Model* model_;
  const schema::Node* node_;
};

}  // namespace tare::format

#endif  // TARE_SDK_FORMAT_READER_H_
