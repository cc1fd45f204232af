// The exponential of a float softmax, which is most of its work.
#ifndef TARE_SDK_ARITH_SOFTMAX_H_
#define TARE_SDK_ARITH_SOFTMAX_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace tare {

// Below this the exponential is 0. So no result of a softmax is subnormal, however long the row.
inline constexpr float kSoftmaxFloor = -64;
// The low bits of a sum with this are the biased exponent for the nearest integer.
inline constexpr float kExponentRounder = 0x1.8p23f + 127;

// 2^r for r up to 1/2 in magnitude, fitted for the least relative error. `fused` is a fused
// multiply-add, and `all` turns a number into a T.
template <typename T>
[[gnu::always_inline]] constexpr T PowerOfTwo(T r, const auto& fused, const auto& all) {
  T sum = fused(all(0.0013264727f), r, all(0.009671513f));
  sum = fused(sum, r, all(0.055507336f));
  sum = fused(sum, r, all(0.24022242f));
  sum = fused(sum, r, all(0.693147f));
  return fused(sum, r, all(1.0f));
}

// e^x for an x that is not positive, in half the steps of Exp.
constexpr float SoftmaxExp(float x) {
  constexpr float kLog2E = std::numbers::log2e_v<float>;
  const float shifted = std::fma(x, kLog2E, kExponentRounder);
  const float rest = std::fma(x, kLog2E, kExponentRounder - shifted);
  const float fraction = PowerOfTwo(
      rest, [](float a, float b, float c) { return std::fma(a, b, c); }, [](float a) { return a; });
  const auto power = std::bit_cast<float>(std::bit_cast<uint32_t>(shifted) << 23);
  return x < kSoftmaxFloor ? 0 : fraction * power;
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_SOFTMAX_H_
