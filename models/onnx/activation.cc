// The operators of one tensor that become tables.
#include "models/importing/activation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "models/importing/elementwise.h"
#include "models/onnx/operators.h"

namespace tare::importing::from_onnx {
namespace {

Expression X() { return {}; }

template <Function kFunction>
Expression Plain(Attributes& /*attributes*/) {
  return Apply(kFunction, X());
}

Expression Root(const Expression& x) { return Apply(Function::kSqrt, x); }
Expression Log(const Expression& x) { return Apply(Function::kLog, x); }

Expression Acos(Attributes& /*attributes*/) {
  return 2.0f * formulas::Arctangent().Of(Root((1.0f - X()) / (1.0f + X())));
}

Expression Acosh(Attributes& /*attributes*/) {
  return Log(X() + Root((X() - 1.0f) * (X() + 1.0f)));
}

Expression Asin(Attributes& /*attributes*/) {
  return 2.0f * formulas::Arctangent().Of(X() / (1.0f + Root((1.0f - X()) * (1.0f + X()))));
}

Expression Asinh(Attributes& /*attributes*/) {
  return Apply(Function::kSign, X()) * Log(Apply(Function::kAbs, X()) + Root((X() * X()) + 1.0f));
}

Expression Atan(Attributes& /*attributes*/) { return formulas::Arctangent(); }

Expression Atanh(Attributes& /*attributes*/) { return 0.5f * Log((1.0f + X()) / (1.0f - X())); }

Expression Cosh(Attributes& /*attributes*/) {
  return 0.5f * (Apply(Function::kExp, X()) + Apply(Function::kExp, X() * -1.0f));
}

// A difference of exponentials would lose small results.
Expression Sinh(Attributes& attributes) { return Apply(Function::kTanh, X()) * Cosh(attributes); }

Expression Tan(Attributes& /*attributes*/) {
  return Apply(Function::kSin, X()) / Apply(Function::kCos, X());
}

Expression Celu(Attributes& attributes) {
  const float alpha = attributes.Float("alpha", 1.0f);
  return formulas::Relu() + (alpha * (Apply(Function::kExp, formulas::Negative() / alpha) - 1.0f));
}

Expression Elu(Attributes& attributes) { return formulas::Elu(attributes.Float("alpha", 1.0f)); }

Expression Expm1(Attributes& /*attributes*/) {
  return Apply(Function::kTanh, X() * 0.5f) * (Apply(Function::kExp, X()) + 1.0f);
}

Expression Log1p(Attributes& /*attributes*/) { return formulas::Log1p(); }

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

template <Expression (*kFormula)(Attributes&)>
Result<Tensor> ImportGated(OnnxNode& node) {
  return (node.In(0).Map(kFormula(node.attributes)) * node.In(1)).result();
}

Result<Tensor> ImportClip(OnnxNode& node) {
  const auto is_computed = [&](size_t limit) {
    return node.Has(limit) && !node.input(limit).is_fixed();
  };
  if (node.input(0).holds_integers() || is_computed(1) || is_computed(2)) {
    const Symbol raised = node.Has(1) ? Max(node.In(0), node.In(1)) : node.In(0);
    return (node.Has(2) ? Min(raised, node.In(2)) : raised).result();
  }
  Bounds bounds;
  TARE_ASSIGN_OR_RETURN(bounds.min, node.Scalar(1, bounds.min));
  TARE_ASSIGN_OR_RETURN(bounds.max, node.Scalar(2, bounds.max));
  return EmitTable(node, Clamp(X(), bounds), node.input(0));
}

Result<Tensor> ImportPRelu(OnnxNode& node) { return EmitPRelu(node); }

constexpr auto kActivationOperators = std::to_array<Operator>({
    {"Abs", ImportTable<Plain<Function::kAbs>>},
    {"Acos", ImportTable<Acos>},
    {"Acosh", ImportTable<Acosh>},
    {"Asin", ImportTable<Asin>},
    {"Asinh", ImportTable<Asinh>},
    {"Atan", ImportTable<Atan>},
    {"Atanh", ImportTable<Atanh>},
    {"Ceil", ImportTable<Plain<Function::kCeil>>},
    {"Celu", ImportTable<Celu>},
    {"Clip", ImportClip, Variable::kAll},
    {"Cos", ImportTable<Plain<Function::kCos>>},
    {"Cosh", ImportTable<Cosh>},
    {"Elu", ImportTable<Elu>},
    {"Erf", ImportTable<Plain<Function::kErf>>},
    {"Exp", ImportTable<Plain<Function::kExp>>},
    {"Expm1", ImportTable<Expm1>, Variable::kFirst, /*splits=*/false, 1},
    {"Floor", ImportTable<Plain<Function::kFloor>>},
    {"GeGLU", ImportGated<Gelu>, Variable::kAll, /*splits=*/false, 2},
    {"Gelu", ImportTable<Gelu>},
    {"HardSigmoid", ImportTable<HardSigmoid>},
    {"HardSwish", ImportTable<HardSwish>},
    {"LeakyRelu", ImportTable<LeakyRelu>},
    {"Log", ImportTable<Plain<Function::kLog>>},
    {"Log1p", ImportTable<Log1p>, Variable::kFirst, /*splits=*/false, 1},
    {"Mish", ImportTable<Mish>},
    {"PRelu", ImportPRelu, Variable::kAll},
    {"Reciprocal", ImportTable<Reciprocal>},
    {"Relu", ImportTable<Relu>},
    {"Round", ImportTable<Plain<Function::kRound>>},
    {"Selu", ImportTable<Selu>},
    {"Sigmoid", ImportTable<Plain<Function::kSigmoid>>},
    {"Sign", ImportTable<Plain<Function::kSign>>},
    {"Sin", ImportTable<Plain<Function::kSin>>},
    {"Sinh", ImportTable<Sinh>},
    {"Softplus", ImportTable<Plain<Function::kSoftplus>>},
    {"Softsign", ImportTable<Softsign>},
    {"Sqrt", ImportTable<Plain<Function::kSqrt>>},
    {"SwiGLU", ImportGated<Swish>, Variable::kAll, /*splits=*/false, 2},
    {"Swish", ImportTable<Swish>},
    {"Tan", ImportTable<Tan>},
    {"Tanh", ImportTable<Plain<Function::kTanh>>},
    {"ThresholdedRelu", ImportTable<ThresholdedRelu>},
});

}  // namespace

std::span<const Operator> ActivationOperators() { return kActivationOperators; }

Result<Expression> NamedActivation(std::string_view name, std::vector<float>& alphas,
                                   std::vector<float>& betas) {
  struct Named {
    std::string_view name;
    Expression (*formula)(Attributes&);
    int parameters = 0;
  };
  constexpr auto kNamed = std::to_array<Named>({
      {"Affine",
       [](Attributes& given) { return (X() * given.Float("alpha", 1)) + given.Float("beta", 0); },
       2},
      {"Clip",
       [](Attributes& given) {
         return Clamp(X(), {given.Float("alpha", -INFINITY), given.Float("beta", INFINITY)});
       },
       2},
      {"Elu", Elu, 1},
      {"HardSigmoid", HardSigmoid, 2},
      {"LeakyRelu", LeakyRelu, 1},
      {"Relu", Relu},
      {"Sigmoid", Plain<Function::kSigmoid>},
      {"Softplus", Plain<Function::kSoftplus>},
      {"Softsign", Softsign},
      {"Tanh", Plain<Function::kTanh>},
      {"ThresholdedRelu", ThresholdedRelu, 1},
  });
  const auto* found = std::ranges::find(kNamed, name, &Named::name);
  if (found == kNamed.end())
    return Unsupported("its activation " + std::string(name) + " is not supported");
  Attributes given;
  for (int i = 0; i < found->parameters; ++i) {
    std::vector<float>& list = i == 0 ? alphas : betas;
    if (list.empty()) continue;
    given.Set(i == 0 ? "alpha" : "beta", list.front());
    list.erase(list.begin());
  }
  return found->formula(given);
}

}  // namespace tare::importing::from_onnx
