// The real functions that a table's expression is made of.
#ifndef TARE_SDK_ARITH_FUNCTION_H_
#define TARE_SDK_ARITH_FUNCTION_H_

#include <cstdint>

namespace tare {

// The values are stored in .tare files: append only.
enum class Function : uint8_t {
  // No operand.
  kInput,
  kConstant,
  // Two operands.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMin,
  kMax,
  kPow,
  // One operand.
  kAbs,
  kCeil,
  kCos,
  kErf,
  kExp,
  kFloor,
  kLog,
  kRound,
  kSigmoid,
  kSign,
  kSin,
  kSoftplus,
  kSqrt,
  kTanh,
  // Two operands again. Comparisons give 0 or 1.
  kEqual,
  kLess,
  kLessOrEqual,
  // The second operand, or 0 where the first is 0.
  kKeep,
};

constexpr bool IsKnown(Function function) { return function <= Function::kKeep; }

constexpr int OperandCount(Function function) {
  if (function <= Function::kConstant) return 0;
  return function <= Function::kPow || function >= Function::kEqual ? 2 : 1;
}

constexpr bool IsComparison(Function function) {
  return function >= Function::kEqual && function <= Function::kLessOrEqual;
}

// For a function that IsComparison.
template <typename T>
constexpr bool ComparisonHolds(Function comparison, T a, T b) {
  if (comparison == Function::kEqual) return a == b;
  return comparison == Function::kLess ? a < b : a <= b;
}

// For a function with operands. One with a single operand ignores `b`. The last
// bits depend on the C library, so only the host uses it.
double Compute(Function function, double a, double b);

}  // namespace tare

#endif  // TARE_SDK_ARITH_FUNCTION_H_
