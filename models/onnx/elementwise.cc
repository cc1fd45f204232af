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
  node.stays_float = true;
  const Symbol a = node.In(0);
  const Symbol b = node.In(1);
  if (!node.attributes.Flag("fmod")) return Modulo(a, b).result();
  // With the sign of the dividend.
  if (node.input(0).holds_integers()) return (a - (a / b * b)).result();
  return (Modulo(a.Map(Function::kAbs), b.Map(Function::kAbs)) * a.Map(Function::kSign)).result();
}

Result<Tensor> ImportMean(OnnxNode& node) {
  return (Symbol(node, EmitChain(node, Function::kAdd, node.AllInputs())) / node.inputs.size())
      .result();
}

Result<Tensor> ImportNeg(OnnxNode& node) { return EmitNegation(node, node.input(0)); }

constexpr auto kElementwiseOperators = std::to_array<Operator>({
    {"Add", ImportBinary<Function::kAdd>, Variable::kAll},
    {"Div", ImportBinary<Function::kDivide>, Variable::kAll},
    {"Max", ImportBinary<Function::kMax>, Variable::kAll},
    {"Mean", ImportMean, Variable::kAll},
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
