#ifndef TARE_SDK_ARITH_FLOAT_FUNCTION_H_
#define TARE_SDK_ARITH_FLOAT_FUNCTION_H_

#include <cmath>

#include "sdk/arith/elementary.h"
#include "sdk/arith/function.h"

namespace tare {

// A Function in binary32, with the same bits on every CPU and GPU. One with a single operand
// ignores `b`.
template <Function kFunction>
constexpr float InFloat(float a, float b) {
  using enum Function;
  if constexpr (kFunction == kAdd) return a + b;
  if constexpr (kFunction == kSubtract) return a - b;
  if constexpr (kFunction == kMultiply) return a * b;
  if constexpr (kFunction == kDivide) return a / b;
  if constexpr (kFunction == kMin) return (b < a) | std::isnan(b) ? b : a;
  if constexpr (kFunction == kMax) return (b > a) | std::isnan(b) ? b : a;
  if constexpr (kFunction == kPow) return Pow(a, b);
  if constexpr (kFunction == kAbs) return std::abs(a);
  if constexpr (kFunction == kCeil) return std::ceil(a);
  if constexpr (kFunction == kCos) return Cos(a);
  if constexpr (kFunction == kErf) return Erf(a);
  if constexpr (kFunction == kExp) return Exp(a);
  if constexpr (kFunction == kFloor) return std::floor(a);
  if constexpr (kFunction == kLog) return Log(a);
  if constexpr (kFunction == kRound) return std::nearbyint(a);
  if constexpr (kFunction == kSigmoid) return Sigmoid(a);
  if constexpr (kFunction == kSign) return std::abs(a) > 0 ? std::copysign(1.0f, a) : a + 0.0f;
  if constexpr (kFunction == kSin) return Sin(a);
  if constexpr (kFunction == kSoftplus) return Softplus(a);
  if constexpr (kFunction == kSqrt) return std::sqrt(a);
  if constexpr (kFunction == kTanh) return Tanh(a);
  if constexpr (IsComparison(kFunction)) return ComparisonHolds(kFunction, a, b) ? 1.0f : 0.0f;
  if constexpr (kFunction == kKeep) return a != 0 ? b : 0.0f;
}

// Calls visit.template operator()<function>(), for a function with operands.
template <Function kFrom = Function::kAdd>
constexpr void VisitFunction(Function function, const auto& visit) {
  if (function == kFrom) return visit.template operator()<kFrom>();
  constexpr auto kNext = static_cast<Function>(static_cast<int>(kFrom) + 1);
  if constexpr (IsKnown(kNext)) VisitFunction<kNext>(function, visit);
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_FLOAT_FUNCTION_H_
