#include "models/importing/elementwise.h"

#include <array>

#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

// Also the operators that take any number of inputs.
template <Function kFunction>
Result<Tensor> ImportBinary(OnnxNode& node) {
  return EmitChain(node, kFunction, node.AllInputs());
}

Result<Tensor> ImportMod(OnnxNode& node) {
  const Tensor& a = node.input(0);
  const Tensor& b = node.input(1);
  if (node.attributes.Int("fmod", 0) == 0)
    return EmitIntegerArithmetic(node, IntegerFunction::kModulo, a, b);
  // With the sign of the dividend.
  TARE_ASSIGN_OR_RETURN(Tensor multiple,
                        EmitIntegerArithmetic(node, IntegerFunction::kDivide, a, b));
  TARE_ASSIGN_OR_RETURN(multiple, EmitBinary(node, Function::kMultiply, multiple, b));
  return EmitBinary(node, Function::kSubtract, a, multiple);
}

Result<Tensor> ImportNeg(OnnxNode& node) { return EmitNegation(node, node.input(0)); }

constexpr auto kElementwiseOperators = std::to_array<Operator>({
    {"Add", ImportBinary<Function::kAdd>, Variable::kAll},
    {"Div", ImportBinary<Function::kDivide>, Variable::kAll},
    {"Max", ImportBinary<Function::kMax>, Variable::kAll},
    {"Min", ImportBinary<Function::kMin>, Variable::kAll},
    {"Mod", ImportMod, Variable::kAll},
    {"Mul", ImportBinary<Function::kMultiply>, Variable::kAll},
    {"Neg", ImportNeg},
    {"Pow", ImportBinary<Function::kPow>, Variable::kAll},
    {"Sub", ImportBinary<Function::kSubtract>, Variable::kAll},
    {"Sum", ImportBinary<Function::kAdd>, Variable::kAll},
});

}  // namespace

std::span<const Operator> ElementwiseOperators() { return kElementwiseOperators; }

}  // namespace tare::importing::from_onnx
