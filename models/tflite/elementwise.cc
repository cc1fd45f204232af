// Activations, softmax and arithmetic.
#include "models/importing/elementwise.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "models/importing/activation.h"
#include "models/importing/normalization.h"
#include "models/tflite/operators.h"

namespace tare::importing::from_tflite {
namespace {

template <Function kFunction>
Expression Plain() {
  return Apply(kFunction, Expression());
}

template <int kMin, int kMax>
Expression Clamped() {
  return Clamp(Expression(), {kMin, kMax});
}

Expression Elu() { return formulas::Elu(1); }
Expression Rsqrt() { return 1.0f / Plain<Function::kSqrt>(); }
Expression Square() { return Expression() * Expression(); }

template <Expression (*kFormula)()>
Result<Tensor> ImportTable(const TfliteNode& node) {
  return EmitTable(node, kFormula(), node.input(0));
}

Result<Tensor> ImportGelu(const TfliteNode& node) {
  return EmitTable(node, formulas::Gelu(node.Options<tflite::GeluOptions>().approximate),
                   node.input(0));
}

Result<Tensor> ImportLeakyRelu(const TfliteNode& node) {
  const float slope = node.Options<tflite::LeakyReluOptions>().alpha;
  if (!std::isfinite(slope)) return InvalidModel(fmt::format("its slope is {}", slope));
  return EmitTable(node, formulas::LeakyRelu(slope), node.input(0));
}

Result<Tensor> ImportPRelu(const TfliteNode& node) { return EmitPRelu(node); }

Result<Tensor> ImportNeg(const TfliteNode& node) { return EmitNegation(node, node.input(0)); }

template <Function kFunction>
Result<Tensor> ImportBinary(const TfliteNode& node) {
  return EmitBinary(node, kFunction, node.input(0), node.input(1));
}

template <Function kFunction, typename Options>
Result<Tensor> ImportActivated(const TfliteNode& node) {
  return Activate(node, node.Options<Options>().fused_activation_function,
                  ImportBinary<kFunction>(node));
}

Result<Tensor> ImportAddN(const TfliteNode& node) {
  return EmitChain(node, Function::kAdd, node.AllInputs());
}

Result<Tensor> ImportSquaredDifference(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(const Tensor difference, ImportBinary<Function::kSubtract>(node));
  return EmitTable(node, Square(), difference);
}

Result<Tensor> ImportSoftmax(const TfliteNode& node) {
  TARE_ASSIGN_OR_RETURN(
      const Tensor x, EmitScaled(node, node.input(0), node.Options<tflite::SoftmaxOptions>().beta));
  return node.Emit(Softmax{}, {x});
}

Result<Tensor> ImportLogSoftmax(const TfliteNode& node) {
  return EmitLogSoftmax(node, node.input(0));
}

Result<Tensor> ImportFloorMod(const TfliteNode& node) {
  return Modulo(node.In(0), node.In(1)).result();
}

Result<Tensor> ImportFloorDiv(const TfliteNode& node) {
  const Symbol a = node.In(0);
  const Symbol b = node.In(1);
  if (node.input(0).holds_integers()) return ((a - Modulo(a, b)) / b).result();
  return Quotient(a, b).Map(Function::kFloor).result();
}

Result<Tensor> ImportAtan2(const TfliteNode& node) {
  const Symbol y = node.In(0);
  const Symbol x = node.In(1);
  const Symbol angle = (y / Where(Equal(y, 0), 1, x)).Map(formulas::Arctangent());
  const Symbol half_turn =
      Where(Less(y, 0), Symbol::Operand(-std::numbers::pi).Like(y), std::numbers::pi);
  return Where(Less(x, 0), angle + half_turn, angle).result();
}

Result<Tensor> ImportL2Normalization(const TfliteNode& node) {
  const Symbol x = node.In(0);
  return (x / Max((x * x).Sum({-1}).Map(Function::kSqrt), 1e-6)).result();
}

Result<Tensor> ImportLocalResponse(const TfliteNode& node) {
  const auto options = node.Options<tflite::LocalResponseNormalizationOptions>();
  if (!std::isfinite(options.bias + options.alpha + options.beta))
    return InvalidModel("its options are not finite");
  return EmitLocalResponse(
      node, node.input(0),
      {options.radius, options.radius, options.bias, options.alpha, options.beta});
}

constexpr auto kElementwiseOperators = std::to_array<Operator>({
    {Code::ABS, ImportTable<Plain<Function::kAbs>>},
    {Code::ADD, ImportActivated<Function::kAdd, tflite::AddOptions>, 2, Variable::kAll},
    {Code::ADD_N, ImportAddN, 1, Variable::kAll},
    {Code::ATAN2, ImportAtan2, 2, Variable::kAll},
    {Code::CEIL, ImportTable<Plain<Function::kCeil>>},
    {Code::COS, ImportTable<Plain<Function::kCos>>},
    {Code::DIV, ImportActivated<Function::kDivide, tflite::DivOptions>, 2, Variable::kAll},
    {Code::ELU, ImportTable<Elu>},
    {Code::EXP, ImportTable<Plain<Function::kExp>>},
    {Code::FLOOR, ImportTable<Plain<Function::kFloor>>},
    {Code::FLOOR_DIV, ImportFloorDiv, 2, Variable::kAll},
    {Code::FLOOR_MOD, ImportFloorMod, 2, Variable::kAll},
    {Code::GELU, ImportGelu},
    {Code::HARD_SWISH, ImportTable<formulas::HardSwish>},
    {Code::L2_NORMALIZATION, ImportL2Normalization},
    {Code::LEAKY_RELU, ImportLeakyRelu},
    {Code::LOCAL_RESPONSE_NORMALIZATION, ImportLocalResponse},
    {Code::LOG, ImportTable<Plain<Function::kLog>>},
    {Code::LOGISTIC, ImportTable<Plain<Function::kSigmoid>>},
    {Code::LOG_SOFTMAX, ImportLogSoftmax},
    {Code::MAXIMUM, ImportBinary<Function::kMax>, 2, Variable::kAll},
    {Code::MINIMUM, ImportBinary<Function::kMin>, 2, Variable::kAll},
    {Code::MUL, ImportActivated<Function::kMultiply, tflite::MulOptions>, 2, Variable::kAll},
    {Code::NEG, ImportNeg},
    {Code::POW, ImportBinary<Function::kPow>, 2, Variable::kAll},
    {Code::PRELU, ImportPRelu, 2, Variable::kAll},
    {Code::RELU, ImportTable<formulas::Relu>},
    {Code::RELU6, ImportTable<Clamped<0, 6>>},
    {Code::RELU_0_TO_1, ImportTable<Clamped<0, 1>>},
    {Code::RELU_N1_TO_1, ImportTable<Clamped<-1, 1>>},
    {Code::ROUND, ImportTable<Plain<Function::kRound>>},
    {Code::RSQRT, ImportTable<Rsqrt>},
    {Code::SIGN, ImportTable<Plain<Function::kSign>>},
    {Code::SIN, ImportTable<Plain<Function::kSin>>},
    {Code::SOFTMAX, ImportSoftmax},
    {Code::SQRT, ImportTable<Plain<Function::kSqrt>>},
    {Code::SQUARE, ImportTable<Square>},
    {Code::SQUARED_DIFFERENCE, ImportSquaredDifference, 2, Variable::kAll},
    {Code::SUB, ImportActivated<Function::kSubtract, tflite::SubOptions>, 2, Variable::kAll},
    {Code::TANH, ImportTable<Plain<Function::kTanh>>},
});

}  // namespace

std::span<const Operator> ElementwiseOperators() { return kElementwiseOperators; }

}  // namespace tare::importing::from_tflite
