// Comparisons, and the operators of truth values.

#include "models/importing/logic.h"

#include <array>

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

template <Function kFunction, size_t kFirst = 0>
Result<Tensor> ImportComparison(OnnxNode& node) {
  return EmitBinary(node, kFunction, node.input(kFirst), node.input(1 - kFirst));
}

template <int64_t kCount, Function kComparison>
Result<Tensor> ImportLogic(OnnxNode& node) {
  return EmitLogic(node, kCount, kComparison, node.input(0), node.input(1));
}

Result<Tensor> ImportNot(OnnxNode& node) { return EmitNot(node, node.input(0)); }

Result<Tensor> ImportIsNan(OnnxNode& node) {
  const Expression is_number = Apply(Function::kEqual, Expression(), Expression());
  return EmitTable(node, Apply(Function::kEqual, is_number, 0.0f), node.input(0));
}

Result<Tensor> ImportWhere(OnnxNode& node) {
  return EmitWhere(node, node.input(0), node.input(1), node.input(2));
}

Result<Tensor> ImportTrilu(OnnxNode& node) {
  return EmitTriangle(node, node.input(0), node.Has(1) ? node.input(1) : ScalarOf(0),
                      node.attributes.Int("upper", 1) != 0);
}

constexpr auto kLogicOperators = std::to_array<Operator>({
    {"And", ImportLogic<1, Function::kLess>, Variable::kAll},
    {"Equal", ImportComparison<Function::kEqual>, Variable::kAll},
    {"Greater", ImportComparison<Function::kLess, 1>, Variable::kAll},
    {"GreaterOrEqual", ImportComparison<Function::kLessOrEqual, 1>, Variable::kAll},
    {"IsNaN", ImportIsNan},
    {"Less", ImportComparison<Function::kLess>, Variable::kAll},
    {"LessOrEqual", ImportComparison<Function::kLessOrEqual>, Variable::kAll},
    {"Not", ImportNot},
    {"Or", ImportLogic<0, Function::kLess>, Variable::kAll},
    {"Trilu", ImportTrilu, Variable::kAll},
    {"Where", ImportWhere, Variable::kAll},
    {"Xor", ImportLogic<1, Function::kEqual>, Variable::kAll},
});

}  // namespace

std::span<const Operator> LogicOperators() { return kLogicOperators; }

}  // namespace tare::importing::from_onnx
