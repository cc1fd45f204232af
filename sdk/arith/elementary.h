// Tare's own elementary functions. A C library's differ in their last bits from one system to the
// next. These take only steps that IEEE 754 defines, in the order written, so they have the same
// bits on every CPU and GPU. None has a branch, so that loops over them vectorize.
#ifndef TARE_SDK_ARITH_ELEMENTARY_H_
#define TARE_SDK_ARITH_ELEMENTARY_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace tare {
namespace elementary {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Horner's rule, from the highest power down.
template <typename T, typename... Terms>
constexpr T Polynomial(T x, T sum, Terms... terms) {
  ((sum = sum * x + terms), ...);
  return sum;
}

// A NaN stays one.
template <typename T>
constexpr T Limited(T x, T limit) {
  x = x < -limit ? -limit : x;
  return x > limit ? limit : x;
}

// ln((1 + s) / (1 - s)), for s up to 1/3 in magnitude.
constexpr float LogOfRatio(float s) {
  return s * Polynomial(s * s, 2.0f / 13, 2.0f / 11, 2.0f / 9, 2.0f / 7, 2.0f / 5, 2.0f / 3, 2.0f);
}

// A positive, finite number as `fraction` * 2^`exponent`, with the fraction within a factor of
// sqrt(2) of 1.
struct Split {
  constexpr explicit Split(float x) {
    constexpr uint32_t kRootOfHalf = 0x3F3504F3;
    const bool is_subnormal = x < 0x1p-126f;
    const auto bits = std::bit_cast<uint32_t>(x * (is_subnormal ? 0x1p24f : 1.0f));
    const int32_t shift = static_cast<int32_t>(bits - kRootOfHalf) >> 23;
    fraction = std::bit_cast<float>(bits - (static_cast<uint32_t>(shift) << 23));
    exponent = static_cast<float>(shift - (is_subnormal ? 24 : 0));
  }

  float fraction = 0;
  float exponent = 0;
};

// `logarithm`, unless x is not both positive and finite.
template <typename T>
constexpr T WithLimitsOfLog(float x, T logarithm) {
  logarithm = x < kInfinity ? logarithm : x;
  logarithm = x == 0 ? -kInfinity : logarithm;
  return x < 0 ? kNan : logarithm;
}

constexpr double Fraction(double x) { return x - std::nearbyint(x); }

// sin(x + 2 pi turns). Each part of 1 / (2 pi) has 29 bits, so its product with x is exact, and
// the angle is right for every float.
constexpr float ShiftedSine(float x, double turns) {
  const double wide = x;
  turns = Fraction(turns + Fraction(wide * 0x1.45f306cp-3) + Fraction(wide * 0x1.c9c882ap-31) +
                   Fraction(wide * 0x1.4fe13a8p-61) + Fraction(wide * 0x1.f47d4d3p-88) +
                   Fraction(wide * 0x1.dc0db62p-118) + wide * 0x1.2b32788p-147);
  const double mirrored = (turns < 0 ? -0.5 : 0.5) - turns;
  const double angle = 2 * std::numbers::pi * (std::abs(turns) > 0.25 ? mirrored : turns);
  return static_cast<float>(angle * Polynomial(angle * angle, -1.0 / 1307674368000,
                                               1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880,
                                               -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1.0));
}

// x^y for an x that is not negative. It is in binary64, since the product magnifies the error of
// the logarithm.
constexpr float PositivePower(float x, float y) {
  const Split split(x);
  const double s = (split.fraction - 1.0) / (split.fraction + 1.0);
  const double log =
      s * Polynomial(s * s, 2.0 / 15, 2.0 / 13, 2.0 / 11, 2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2.0);
  const double log2 = WithLimitsOfLog(x, split.exponent + log * std::numbers::log2e);
  const double doublings = Limited(y * log2, 200.0);
  // The low bits of this sum are those of the nearest integer.
  constexpr double kRounder = 0x1.8p52;
  const double shifted = doublings + kRounder;
  const double rest = (doublings - (shifted - kRounder)) * std::numbers::ln2;
  const double sum = Polynomial(rest, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040,
                                1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1.0, 1.0);
  return static_cast<float>(sum *
                            std::bit_cast<double>((std::bit_cast<uint64_t>(shifted) + 1023) << 52));
}

}  // namespace elementary

// With n = rne(x / ln 2), it is 2^n times Taylor's series of x - n ln 2. Below -80 it is 0, which
// keeps it clear of subnormal numbers.
constexpr float Exp(float x) {
  constexpr float kLowest = -80;
  // Here it has overflowed already.
  constexpr float kHighest = 89;
  // ln 2 in two parts. The first is so short that its multiples are exact.
  constexpr float kLn2High = 0.693359375f;
  constexpr float kLn2Low = -2.12194440e-4f;
  // The low bits of a sum with this are those of the nearest integer.
  constexpr float kRounder = 0x1.8p23f;
  const float limited = x > kHighest ? kHighest : x;
  const float shifted = limited * std::numbers::log2e_v<float> + kRounder;
  const float n = shifted - kRounder;
  const float rest = (limited - n * kLn2High) - n * kLn2Low;
  // The series is doubled and the power halved, since 2^n may be past the largest float.
  const float sum = elementary::Polynomial(rest, 2.0f / 5040, 2.0f / 720, 2.0f / 120, 2.0f / 24,
                                           2.0f / 6, 1.0f, 2.0f, 2.0f);
  const uint32_t half_power = (std::bit_cast<uint32_t>(shifted) + 126) << 23;
  const float power = sum * std::bit_cast<float>(x < kLowest ? 0 : half_power);
  return x < kLowest ? 0 : power;
}

constexpr float Log(float x) {
  const elementary::Split split(x);
  const float log = elementary::LogOfRatio((split.fraction - 1) / (split.fraction + 1));
  return elementary::WithLimitsOfLog(x, split.exponent * std::numbers::ln2_v<float> + log);
}

constexpr float Sigmoid(float x) { return 1 / (1 + Exp(-x)); }

constexpr float Softplus(float x) {
  const float small = Exp(-std::abs(x));
  return (x > 0 ? x : 0) + elementary::LogOfRatio(small / (2 + small));
}

// This and Erf are quotients of polynomials, fitted for the least relative error.
constexpr float Tanh(float x) {
  using elementary::Polynomial;
  const float square = x * x;
  const float ratio =
      x * Polynomial(square, 1.3354681e-8f, 2.0609097e-5f, 3.4955891e-3f, 0.13381027f, 1.0f) /
      Polynomial(square, 7.776567e-7f, 3.2856365e-4f, 0.025876986f, 0.46714342f, 1.0f);
  return std::abs(x) > 9 ? std::copysign(1.0f, x) : elementary::Limited(ratio, 1.0f);
}

constexpr float Erf(float x) {
  using elementary::Polynomial;
  const float square = x * x;
  const float ratio = x *
                      Polynomial(square, 2.0664688e-6f, 2.850631e-4f, 3.7383805e-3f, 0.052668188f,
                                 0.18966761f, 1.1283791f) /
                      Polynomial(square, 3.8270024e-5f, 1.1573848e-3f, 0.014914346f, 0.113819286f,
                                 0.50142133f, 1.0f);
  return std::abs(x) > 3.9f ? std::copysign(1.0f, x) : elementary::Limited(ratio, 1.0f);
}

constexpr float Sin(float x) { return elementary::ShiftedSine(x, 0); }
constexpr float Cos(float x) { return elementary::ShiftedSine(x, 0.25); }

// With the special cases of C's pow.
constexpr float Pow(float x, float y) {
  const float magnitude = std::abs(x);
  const bool is_whole = std::nearbyint(y) == y;
  const bool is_odd = is_whole & (std::nearbyint(0.5f * y) != 0.5f * y) & (std::abs(y) >= 1);
  float power = elementary::PositivePower(magnitude, y);
  power = (magnitude == 1) & is_whole ? 1 : power;
  power = is_odd ? std::copysign(power, x) : power;
  power = (x < 0) & (magnitude < elementary::kInfinity) & !is_whole ? elementary::kNan : power;
  return (y == 0) | (x == 1) ? 1 : power;
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_ELEMENTARY_H_
