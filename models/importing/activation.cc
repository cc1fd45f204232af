#include "models/importing/activation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "models/importing/elementwise.h"

namespace tare::importing {
namespace formulas {

Expression Negative() { return Apply(Function::kMin, Expression(), 0.0f); }

// Halves the angle twice. Eight terms of the series are then enough for float32.
Expression Arctangent() {
  Expression x = Clamp(Expression(), {-1e9f, 1e9f});
  for (int i = 0; i < 2; ++i) x = x / (1.0f + Apply(Function::kSqrt, 1.0f + (x * x)));
  Expression series = 1.0f / 15;
  for (int odd = 13; odd > 0; odd -= 2)
    series = (1.0f / static_cast<float>(odd)) - (x * x * series);
  return 4.0f * x * series;
}

Expression Elu(float alpha) {
  return Relu() + (alpha * (Apply(Function::kExp, Negative()) - 1.0f));
}

Expression Gelu(bool by_tanh) {
  const Expression x;
  const auto sqrt_two_over_pi = static_cast<float>(std::sqrt(2 / std::numbers::pi));
  const Expression step =
      by_tanh ? Apply(Function::kTanh, sqrt_two_over_pi * (x + (0.044715f * x * x * x)))
              : Apply(Function::kErf, x / std::numbers::sqrt2_v<float>);
  return 0.5f * x * (1.0f + step);
}

Expression HardSwish() {
  const Expression x;
  return x * Clamp((x / 6.0f) + 0.5f, {0, 1});
}

Expression LeakyRelu(float slope) { return Relu() + (slope * Negative()); }

Expression Log1p() {
  const Expression sum = Expression() + 1.0f;
  return Apply(Function::kLog, sum) +
         ((Expression() - (sum - 1.0f)) / Apply(Function::kMax, sum, 0.5f));
}

Expression Relu() { return Apply(Function::kMax, Expression(), 0.0f); }

}  // namespace formulas

Result<Tensor> EmitPRelu(const SourceNode& node) {
  const Tensor& x = node.input(0);
  const Tensor& slopes = node.input(1);
  TARE_ASSIGN_OR_RETURN(const Shape shape, BroadcastShape(x.shape, slopes.shape));
  const std::vector<float>* all = slopes.literal ? slopes.literal->floats() : nullptr;
  if (all == nullptr || all->empty() || shape != x.shape || !std::isfinite(all->front()) ||
      std::ranges::adjacent_find(*all, std::not_equal_to()) != all->end()) {
    return node.Emit(PRelu{}, {x, slopes});
  }
  return EmitTable(node, formulas::LeakyRelu(all->front()), x);
}

}  // namespace tare::importing
