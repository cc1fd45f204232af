// Comparisons, and the operators of truth values.

#include "models/importing/logic.h"

#include <array>
#include <cmath>
#include <limits>

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

template <Function kFunction, size_t kFirst = 0>
Result<Tensor> ImportComparison(OnnxNode& node) {
  return EmitBinary(node, kFunction, node.input(kFirst), node.input(1 - kFirst));
}

// "And" is the minimum of booleans, and "or" their maximum.
template <IntegerFunction kFunction>
Result<Tensor> ImportLogic(OnnxNode& node) {
  return EmitIntegerArithmetic(node, kFunction, node.input(0), node.input(1));
}

Result<Tensor> ImportXor(OnnxNode& node) { return Equal(node.In(0), node.In(1)).Not().result(); }

Result<Tensor> ImportNot(OnnxNode& node) { return node.In(0).Not().result(); }

Result<Tensor> ImportIsNan(OnnxNode& node) { return Equal(node.In(0), node.In(0)).Not().result(); }

Result<Tensor> ImportWhere(OnnxNode& node) {
  return EmitWhere(node, node.input(0), node.input(1), node.input(2));
}

Result<Tensor> ImportTrilu(OnnxNode& node) {
  return EmitTriangle(node, node.input(0), node.Has(1) ? node.input(1) : ScalarOf(0),
                      node.attributes.Int("upper", 1) != 0);
}

Result<Tensor> ImportIsInf(OnnxNode& node) {
  // Nothing lies beyond an infinity.
  const float largest = std::numeric_limits<float>::max();
  const float above = node.attributes.Flag("detect_positive", true) ? largest : INFINITY;
  const float below = node.attributes.Flag("detect_negative", true) ? largest : INFINITY;
  return Max(Less(above, node.In(0)), Less(node.In(0), -below)).result();
}

Result<Tensor> ImportOneHot(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Tensor stated, node.In(1).Integers().Reshaped({}).result());
  if (!stated.literal) return node.NeedsConstant(node.input(1));
  const Dim depth = stated.literal->dims()->front();
  const Symbol indices = node.In(0).Integers();
  return EmitOneHot(Where(Less(indices, 0), indices + depth, indices), depth,
                    node.attributes.Int("axis", -1), node.In(2).Entry(0, 1),
                    node.In(2).Entry(0, 0));
}

constexpr auto kLogicOperators = std::to_array<Operator>({
    {"And", ImportLogic<IntegerFunction::kMin>, Variable::kAll},
    {"Equal", ImportComparison<Function::kEqual>, Variable::kAll},
    {"Greater", ImportComparison<Function::kLess, 1>, Variable::kAll},
    {"GreaterOrEqual", ImportComparison<Function::kLessOrEqual, 1>, Variable::kAll},
    {"IsInf", ImportIsInf},
    {"IsNaN", ImportIsNan},
    {"Less", ImportComparison<Function::kLess>, Variable::kAll},
    {"LessOrEqual", ImportComparison<Function::kLessOrEqual>, Variable::kAll},
    {"Not", ImportNot},
    {"OneHot", ImportOneHot, Variable::kAllButSecond},
    {"Or", ImportLogic<IntegerFunction::kMax>, Variable::kAll},
    {"Trilu", ImportTrilu, Variable::kAll},
    {"Where", ImportWhere, Variable::kAll},
    {"Xor", ImportXor, Variable::kAll},
});

}  // namespace

std::span<const Operator> LogicOperators() { return kLogicOperators; }

}  // namespace tare::importing::from_onnx
