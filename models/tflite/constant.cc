// The operators that make tensors from sizes and numbers, or change their type.
#include "models/importing/constant.h"

#include <array>
#include <cmath>

#include "models/importing/random.h"
#include "models/importing/range.h"
#include "models/importing/rounding.h"
#include "models/tflite/operators.h"
#include "models/tflite/types.h"

namespace tare::importing::from_tflite {
namespace {

// Tensors are read as the dense floats that they stand for.
Result<Tensor> ImportUnchanged(const TfliteNode& node) { return node.input(0); }

Result<Tensor> ImportShape(const TfliteNode& node) { return ListOf(node.input(0).shape); }

Result<Tensor> ImportCast(const TfliteNode& node) {
  const std::optional<ElementType> to = ToElementType(node.output_type);
  return to ? EmitCast(node, node.input(0), *to) : UnsupportedCast(node.input(0));
}

Result<Tensor> ImportFill(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(0));
  return node.In(1).Expanded(shape).result();
}

Result<Tensor> ImportZerosLike(const TfliteNode& node) {
  return Symbol::Operand(0).Like(node.In(0)).Expanded(node.input(0).shape).result();
}

Result<Tensor> ImportRange(const TfliteNode& node) { return EmitRange(node); }

Result<Tensor> ImportRank(const TfliteNode& node) { return ScalarOf(node.input(0).rank()); }

template <Symbol (*kNoise)(const SourceNode&, const Shape&, float)>
Result<Tensor> ImportRandom(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Shape shape, node.Dims(0));
  return kNoise(node, shape, 0).result();
}

// TensorFlow moves the limits, so that zero lies on the grid.
Result<Tensor> ImportFakeQuant(const TfliteNode& node) {
  const auto options = node.Options<tflite::FakeQuantOptions>();
  if (options.num_bits < 2 || options.num_bits > 16 || !(options.min < options.max))
    return InvalidModel("its width or its limits make no grid");
  const int32_t highest = (1 << (options.num_bits - 1)) - 1;
  const int32_t lowest = -highest - (options.narrow_range ? 0 : 1);
  const auto steps = static_cast<float>(highest - lowest);
  const float scale = (options.max - options.min) / steps;
  const float below = std::fmin(std::fmax(std::round(-options.min / scale), 0.0f), steps);
  return EmitRounding(node, node.input(0),
                      {scale, lowest + static_cast<int32_t>(below), lowest, highest});
}

constexpr auto kConstantOperators = std::to_array<Operator>({
    {Code::CAST, ImportCast},
    {Code::DENSIFY, ImportUnchanged},
    {Code::DEQUANTIZE, ImportUnchanged},
    {Code::FAKE_QUANT, ImportFakeQuant},
    {Code::FILL, ImportFill, 2, Variable::kAll},
    {Code::QUANTIZE, ImportUnchanged},
    {Code::RANDOM_STANDARD_NORMAL, ImportRandom<NormalNoise>, 1, Variable::kNone},
    {Code::RANDOM_UNIFORM, ImportRandom<UniformNoise>, 1, Variable::kNone},
    {Code::RANGE, ImportRange, 3, Variable::kAll},
    {Code::RANK, ImportRank},
    {Code::SHAPE, ImportShape},
    {Code::ZEROS_LIKE, ImportZerosLike},
});

}  // namespace

std::span<const Operator> ConstantOperators() { return kConstantOperators; }

}  // namespace tare::importing::from_tflite
