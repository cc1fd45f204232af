#ifndef TARE_SDK_ARITH_EXP_H_
#define TARE_SDK_ARITH_EXP_H_

#include <array>
#include <bit>
#include <cstdint>

namespace tare {

// The numbers in Exp's formula.
namespace exp_terms {

// Below this, the result is 0. That keeps a softmax clear of subnormal numbers.
inline constexpr float kLowest = -80;
// Here it has overflowed already.
inline constexpr float kHighest = 89;
inline constexpr float kLog2E = 1.44269504f;
// ln 2 in two parts. The first is so short that its multiples are exact.
inline constexpr float kLn2High = 0.693359375f;
inline constexpr float kLn2Low = -2.12194440e-4f;
// Taylor's series, from the highest power down.
inline constexpr std::array kSeries = {1.0f / 5040, 1.0f / 720, 1.0f / 120, 1.0f / 24,
                                       1.0f / 6,    1.0f / 2,   1.0f,       1.0f};

}  // namespace exp_terms

// e^x, within two units in the last place. Unlike a C library's, it has the same bits on every
// CPU: with n = rne(x / ln 2), it is 2^n times a polynomial of x - n ln 2.
constexpr float Exp(float x) {
  constexpr float kRounder = 0x1.8p23f;
  float limited = x > exp_terms::kLowest ? x : exp_terms::kLowest;
  limited = limited < exp_terms::kHighest ? limited : exp_terms::kHighest;
  const float n = (limited * exp_terms::kLog2E + kRounder) - kRounder;
  const float rest = (limited - n * exp_terms::kLn2High) - n * exp_terms::kLn2Low;
  float sum = 0;
  for (const float term : exp_terms::kSeries) sum = sum * rest + term;
  // 2^n itself may be past the largest float.
  const auto half_power = std::bit_cast<float>((static_cast<int32_t>(n) + 126) << 23);
  const float beyond = x < exp_terms::kLowest ? 0 : x;
  return x >= exp_terms::kLowest ? sum * half_power * 2 : beyond;
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_EXP_H_
