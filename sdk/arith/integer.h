#ifndef TARE_SDK_ARITH_INTEGER_H_
#define TARE_SDK_ARITH_INTEGER_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "sdk/arith/element_type.h"

// Arithmetic on integers and booleans, as ONNX defines it. Every type is computed in 64 bits, and
// then wraps around to its own. Where ONNX leaves a result undefined, this has one all the same.
namespace tare {

// These take any type except float32.
constexpr int64_t HighestOf(ElementType type) {
  if (type == ElementType::kBool) return 1;
  return type == ElementType::kUint8 ? UINT8_MAX : INT64_MAX >> (64 - 8 * BytesOf(type));
}
constexpr int64_t LowestOf(ElementType type) {
  return type == ElementType::kBool || type == ElementType::kUint8 ? 0 : -HighestOf(type) - 1;
}

// Keeps the low bits. A boolean is true unless the number is 0.
constexpr int64_t Wrap(int64_t x, ElementType type) {
  if (type == ElementType::kBool) return x != 0 ? 1 : 0;
  if (type == ElementType::kUint8) return static_cast<uint8_t>(x);
  const size_t dropped = 64 - 8 * BytesOf(type);
  return static_cast<int64_t>(static_cast<uint64_t>(x) << dropped) >> dropped;
}

// Rounds towards zero, and saturates. NaN becomes 0, or else true.
inline int64_t Truncate(float x, ElementType type) {
  if (type == ElementType::kBool) return x != 0 ? 1 : 0;
  if (std::isnan(x)) return 0;
  if (x >= static_cast<float>(HighestOf(type))) return HighestOf(type);
  return x <= static_cast<float>(LowestOf(type)) ? LowestOf(type) : static_cast<int64_t>(x);
}

// The values are stored in .tare files: append only.
enum class IntegerFunction : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  // Rounds towards zero. Dividing by 0 gives 0, as in NumPy.
  kDivide,
  // Has the sign of the divisor, as in Python. Dividing by 0 gives 0.
  kModulo,
  // Of booleans, these two are "and" and "or".
  kMin,
  kMax,
  // A negative power is rounded towards zero, and that of 0 is 0.
  kPower,
};

constexpr int64_t Power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t power = 1;
  auto factor = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, factor *= factor) {
    if ((bits & 1) != 0) power *= factor;
  }
  return static_cast<int64_t>(power);
}

constexpr int64_t Compute(IntegerFunction function, int64_t a, int64_t b) {
  // Unsigned arithmetic may overflow.
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  switch (function) {
    case IntegerFunction::kAdd:
      return static_cast<int64_t>(left + right);
    case IntegerFunction::kSubtract:
      return static_cast<int64_t>(left - right);
    case IntegerFunction::kMultiply:
      return static_cast<int64_t>(left * right);
    case IntegerFunction::kDivide:
      return b == 0 || b == -1 ? static_cast<int64_t>(left * right) : a / b;
    case IntegerFunction::kModulo: {
      const int64_t rest = b == 0 || b == -1 ? 0 : a % b;
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    }
    case IntegerFunction::kMin:
      return std::min(a, b);
    case IntegerFunction::kMax:
      return std::max(a, b);
    case IntegerFunction::kPower:
      return Power(a, b);
  }
  std::abort();
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_INTEGER_H_
