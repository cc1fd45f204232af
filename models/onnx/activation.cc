// The operators of one tensor that become tables.
#include "models/importing/activation.h"

#include <array>
#include <string>

#include "models/importing/elementwise.h"
#include "models/importing/sizes.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Expression X() { return {}; }

template <Function kFunction>
Expression Plain(Attributes& /*attributes*/) {
  return Apply(kFunction, X());
}

Expression Celu(Attributes& attributes) {
  const float alpha = attributes.Float("alpha", 1.0f);
  return formulas::Relu() + (alpha * (Apply(Function::kExp, formulas::Negative() / alpha) - 1.0f));
}

Expression Elu(Attributes& attributes) { return formulas::Elu(attributes.Float("alpha", 1.0f)); }

Expression Gelu(Attributes& attributes) {
  return formulas::Gelu(attributes.Find<std::string>("approximate") == "tanh");
}

Expression HardSigmoid(Attributes& attributes) {
  return Clamp((X() * attributes.Float("alpha", 0.2f)) + attributes.Float("beta", 0.5f), {0, 1});
}

Expression HardSwish(Attributes& /*attributes*/) { return formulas::HardSwish(); }

Expression LeakyRelu(Attributes& attributes) {
  return formulas::LeakyRelu(attributes.Float("alpha", 0.01f));
}

Expression Mish(Attributes& /*attributes*/) {
  return X() * Apply(Function::kTanh, Apply(Function::kSoftplus, X()));
}

Expression Reciprocal(Attributes& /*attributes*/) { return 1.0f / X(); }

Expression Relu(Attributes& /*attributes*/) { return formulas::Relu(); }

Expression Selu(Attributes& attributes) {
  return attributes.Float("gamma", 1.05070102f) *
         formulas::Elu(attributes.Float("alpha", 1.67326319f));
}

Expression Softsign(Attributes& /*attributes*/) {
  return X() / (1.0f + Apply(Function::kAbs, X()));
}

Expression Swish(Attributes& attributes) {
  return X() * Apply(Function::kSigmoid, attributes.Float("alpha", 1.0f) * X());
}

Expression ThresholdedRelu(Attributes& attributes) {
  const Expression side = Apply(Function::kSign, X() - attributes.Float("alpha", 1.0f));
  return X() * Apply(Function::kMax, side, 0.0f);
}

template <Expression (*kFormula)(Attributes&)>
Result<Tensor> ImportTable(OnnxNode& node) {
  return EmitTable(node, kFormula(node.attributes), node.input(0));
}

Result<Tensor> ImportClip(OnnxNode& node) {
  if (node.input(0).holds_integers()) {
    TARE_ASSIGN_OR_RETURN(Tensor y, EmitNamedSizes(node, node.input(0)));
    for (const size_t limit : {1, 2}) {
      if (!node.Has(limit)) continue;
      TARE_ASSIGN_OR_RETURN(
          y, EmitBinary(node, limit == 1 ? Function::kMax : Function::kMin, y, node.input(limit)));
    }
    return y;
  }
  Bounds bounds;
  TARE_ASSIGN_OR_RETURN(bounds.min, node.Scalar(1, bounds.min));
  TARE_ASSIGN_OR_RETURN(bounds.max, node.Scalar(2, bounds.max));
  return EmitTable(node, Clamp(X(), bounds), node.input(0));
}

Result<Tensor> ImportPRelu(OnnxNode& node) { return EmitPRelu(node); }

constexpr auto kActivationOperators = std::to_array<Operator>({
    {"Abs", ImportTable<Plain<Function::kAbs>>},
    {"Ceil", ImportTable<Plain<Function::kCeil>>},
    {"Celu", ImportTable<Celu>},
    {"Clip", ImportClip},
    {"Cos", ImportTable<Plain<Function::kCos>>},
    {"Elu", ImportTable<Elu>},
    {"Erf", ImportTable<Plain<Function::kErf>>},
    {"Exp", ImportTable<Plain<Function::kExp>>},
    {"Floor", ImportTable<Plain<Function::kFloor>>},
    {"Gelu", ImportTable<Gelu>},
    {"HardSigmoid", ImportTable<HardSigmoid>},
    {"HardSwish", ImportTable<HardSwish>},
    {"LeakyRelu", ImportTable<LeakyRelu>},
    {"Log", ImportTable<Plain<Function::kLog>>},
    {"Mish", ImportTable<Mish>},
    {"PRelu", ImportPRelu, Variable::kAll},
    {"Reciprocal", ImportTable<Reciprocal>},
    {"Relu", ImportTable<Relu>},
    {"Round", ImportTable<Plain<Function::kRound>>},
    {"Selu", ImportTable<Selu>},
    {"Sigmoid", ImportTable<Plain<Function::kSigmoid>>},
    {"Sign", ImportTable<Plain<Function::kSign>>},
    {"Sin", ImportTable<Plain<Function::kSin>>},
    {"Softplus", ImportTable<Plain<Function::kSoftplus>>},
    {"Softsign", ImportTable<Softsign>},
    {"Sqrt", ImportTable<Plain<Function::kSqrt>>},
    {"Swish", ImportTable<Swish>},
    {"Tanh", ImportTable<Plain<Function::kTanh>>},
    {"ThresholdedRelu", ImportTable<ThresholdedRelu>},
});

}  // namespace

std::span<const Operator> ActivationOperators() { return kActivationOperators; }

}  // namespace tare::importing::from_onnx
