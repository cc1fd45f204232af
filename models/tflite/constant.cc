// The operators on constants and shapes, which are folded away.
#include "models/importing/constant.h"

#include <array>

#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

// A constant is read as the floats that it stands for.
Result<Tensor> ImportDequantize(const TfliteNode& node) { return node.input(0); }

Result<Tensor> ImportShape(const TfliteNode& node) { return ListOf(node.input(0).shape); }

Result<Tensor> ImportCast(const TfliteNode& node) {
  switch (node.output_type) {
    case tflite::TensorType::FLOAT32:
      return EmitCast(node, node.input(0), NumberKind::kFloat);
    case tflite::TensorType::INT32:
      return EmitCast(node, node.input(0), NumberKind::kInt32);
    case tflite::TensorType::INT64:
      return EmitCast(node, node.input(0), NumberKind::kInt64);
    case tflite::TensorType::BOOL:
      return EmitCast(node, node.input(0), NumberKind::kBool);
    default:
      return EmitCast(node, node.input(0), NumberKind::kOther);
  }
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
