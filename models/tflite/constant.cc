// The operators on constants and shapes, which are folded away.
#include "models/importing/constant.h"

#include <array>

#include "models/tflite/operators.h"
#include "models/tflite/types.h"

namespace tare::importing::from_tflite {
namespace {

// A constant is read as the floats that it stands for.
Result<Tensor> ImportDequantize(const TfliteNode& node) { return node.input(0); }

Result<Tensor> ImportShape(const TfliteNode& node) { return ListOf(node.input(0).shape); }

Result<Tensor> ImportCast(const TfliteNode& node) {
  const std::optional<ElementType> to = ToElementType(node.output_type);
  return to ? EmitCast(node, node.input(0), *to) : UnsupportedCast(node.input(0));
}

Result<Tensor> ImportReduceProd(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Sizes axes, node.Ints(1));
  if (axes.empty()) return node.input(0);
  return FoldProduct(node, axes, node.Options<tflite::ReducerOptions>().keep_dims);
}

constexpr auto kConstantOperators = std::to_array<Operator>({
    {Code::CAST, ImportCast},
    {Code::DEQUANTIZE, ImportDequantize, 1, Variable::kNone},
    {Code::REDUCE_PROD, ImportReduceProd, 2, Variable::kNone},
    {Code::SHAPE, ImportShape},
});

}  // namespace

std::span<const Operator> ConstantOperators() { return kConstantOperators; }

}  // namespace tare::importing::from_tflite
