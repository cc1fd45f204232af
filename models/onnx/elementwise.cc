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

Result<Tensor> ImportPow(OnnxNode& node) {
  return EmitBinary(node, Function::kPow, node.input(0), AsFloats(node.input(1)));
}

Result<Tensor> ImportNeg(OnnxNode& node) { return EmitNegation(node, node.input(0)); }

constexpr auto kElementwiseOperators = std::to_array<Operator>({
    {"Add", ImportBinary<Function::kAdd>, Variable::kAll},
    {"Div", ImportBinary<Function::kDivide>, Variable::kAll},
    {"Max", ImportBinary<Function::kMax>, Variable::kAll},
    {"Min", ImportBinary<Function::kMin>, Variable::kAll},
    {"Mul", ImportBinary<Function::kMultiply>, Variable::kAll},
    {"Neg", ImportNeg},
    {"Pow", ImportPow, Variable::kAll},
    {"Sub", ImportBinary<Function::kSubtract>, Variable::kAll},
    {"Sum", ImportBinary<Function::kAdd>, Variable::kAll},
});

}  // namespace

std::span<const Operator> ElementwiseOperators() { return kElementwiseOperators; }

}  // namespace tare::importing::from_onnx
