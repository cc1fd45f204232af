// The operators of one tensor that become tables.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "models/onnx/elementwise.h"
#include "models/onnx/operators.h"

namespace tare::onnx_import {
namespace {

Expression X() { return {}; }
Expression Positive() { return Apply(Function::kMax, X(), 0.0f); }
Expression Negative() { return Apply(Function::kMin, X(), 0.0f); }
Expression ExpMinusOne(const Expression& x) { return Apply(Function::kExp, x) - 1.0f; }

template <Function kFunction>
Expression Plain(Attributes& /*attributes*/) {
  return Apply(kFunction, X());
}

Expression Celu(Attributes& attributes) {
  const float alpha = attributes.Float("alpha", 1.0f);
  return Positive() + (alpha * ExpMinusOne(Negative() / alpha));
}

Expression Elu(Attributes& attributes) {
  return Positive() + (attributes.Float("alpha", 1.0f) * ExpMinusOne(Negative()));
}

Expression Gelu(Attributes& attributes) {
  const Expression x;
  const auto sqrt_two_over_pi = static_cast<float>(std::sqrt(2 / std::numbers::pi));
  const Expression step =
      attributes.Find<std::string>("approximate") == "tanh"
          ? Apply(Function::kTanh, sqrt_two_over_pi * (x + (0.044715f * x * x * x)))
          : Apply(Function::kErf, x / std::numbers::sqrt2_v<float>);
  return 0.5f * x * (1.0f + step);
}

Expression HardSigmoid(Attributes& attributes) {
  return Clamp((X() * attributes.Float("alpha", 0.2f)) + attributes.Float("beta", 0.5f), {0, 1});
}

Expression HardSwish(Attributes& /*attributes*/) {
  return X() * Clamp((X() / 6.0f) + 0.5f, {0, 1});
}

Expression LeakyRelu(Attributes& attributes) {
  return Positive() + (attributes.Float("alpha", 0.01f) * Negative());
}

Expression Mish(Attributes& /*attributes*/) {
  return X() * Apply(Function::kTanh, Apply(Function::kSoftplus, X()));
}

Expression Reciprocal(Attributes& /*attributes*/) { return 1.0f / X(); }

Expression Relu(Attributes& /*attributes*/) { return Positive(); }

Expression Selu(Attributes& attributes) {
  return attributes.Float("gamma", 1.05070102f) *
         (Positive() + (attributes.Float("alpha", 1.67326319f) * ExpMinusOne(Negative())));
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
Result<Tensor> ImportTable(SourceNode& node) {
  return EmitTable(node, kFormula(node.attributes), node.input(0));
}

Result<Tensor> ImportClip(SourceNode& node) {
  Bounds bounds;
  TARE_ASSIGN_OR_RETURN(bounds.min, node.Scalar(1, bounds.min));
  TARE_ASSIGN_OR_RETURN(bounds.max, node.Scalar(2, bounds.max));
  return EmitTable(node, Clamp(X(), bounds), node.input(0));
}

Result<Tensor> ImportPRelu(SourceNode& node) {
  TARE_ASSIGN_OR_RETURN(const std::vector<float> slopes, node.Floats(1));
  if (slopes.empty() || !std::isfinite(slopes[0]) ||
      std::ranges::adjacent_find(slopes, std::not_equal_to()) != slopes.end()) {
    return Unsupported("it needs one finite slope for all channels");
  }
  return EmitTable(node, Positive() + (slopes[0] * Negative()), node.input(0));
}

constexpr auto kOperators = std::to_array<Operator>({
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
    {"PRelu", ImportPRelu},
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

std::span<const Operator> ActivationOperators() { return kOperators; }

}  // namespace tare::onnx_import
