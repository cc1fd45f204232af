#include "sdk/runtime/kernels/block.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sdk/arith/exp.h"

namespace tare::runtime::kernels {
namespace {

void Exponentiate(Block& block) {
  for (float& x : block) x = Exp(x);
}

// Highest power first.
template <size_t kTerms>
float Polynomial(const std::array<float, kTerms>& terms, float x) {
  float sum = terms[0];
  for (size_t i = 1; i < kTerms; ++i) sum = sum * x + terms[i];
  return sum;
}

// This and Erf are within 1e-6 of their results, and many times as fast as the C library's. Near 0
// their formulas would cancel, so Taylor's series takes over.
void Tanh(Block& block) {
  constexpr std::array kSeries = {-17.0f / 315, 2.0f / 15, -1.0f / 3, 1.0f};
  Block powers;
  for (size_t i = 0; i < kBlock; ++i) powers[i] = 2 * block[i];
  Exponentiate(powers);
  for (size_t i = 0; i < kBlock; ++i) {
    const float x = block[i];
    const float near = x * Polynomial(kSeries, x * x);
    const float far = 1 - 2 / (powers[i] + 1);
    block[i] = std::abs(x) < 0.25f ? near : far;
  }
}

void Erf(Block& block) {
  constexpr std::array kSeries = {-1.0f / 1320, 1.0f / 216, -1.0f / 42, 1.0f / 10, -1.0f / 3, 1.0f};
  // Abramowitz and Stegun, formula 7.1.26.
  constexpr float kRate = 0.3275911f;
  constexpr std::array kTail = {1.061405429f, -1.453152027f, 1.421413741f, -0.284496736f,
                                0.254829592f};
  Block bells;
  for (size_t i = 0; i < kBlock; ++i) bells[i] = -block[i] * block[i];
  Exponentiate(bells);
  for (size_t i = 0; i < kBlock; ++i) {
    const float x = block[i];
    const float t = 1 / (1 + kRate * std::abs(x));
    const float near = 2 * std::numbers::inv_sqrtpi_v<float> * x * Polynomial(kSeries, x * x);
    const float far = std::copysign(1 - t * Polynomial(kTail, t) * bells[i], x);
    block[i] = std::abs(x) < 0.5f ? near : far;
  }
}

void ApplyOnAnyCpu(Function function, Block& a, const Block& b, size_t count) {
  const auto each = [&](auto of) {
    // A copy, which the compiler knows not to overlap `a`.
    const Block others = b;
    for (size_t i = 0; i < kBlock; ++i) a[i] = of(a[i], others[i]);
  };
  switch (function) {
    case Function::kAdd:
      return each([](float x, float y) { return x + y; });
    case Function::kSubtract:
      return each([](float x, float y) { return x - y; });
    case Function::kMultiply:
      return each([](float x, float y) { return x * y; });
    case Function::kDivide:
      return each([](float x, float y) { return x / y; });
    case Function::kMin:
      return each([](float x, float y) { return std::isnan(y) ? y : std::min(x, y); });
    case Function::kMax:
      return each([](float x, float y) { return std::isnan(y) ? y : std::max(x, y); });
    case Function::kEqual:
      return each([](float x, float y) { return x == y ? 1.0f : 0.0f; });
    case Function::kKeep:
      return each([](float x, float y) { return x != 0 ? y : 0.0f; });
    case Function::kExp:
      return Exponentiate(a);
    case Function::kSigmoid:
      for (float& x : a) x = -x;
      Exponentiate(a);
      for (float& x : a) x = 1 / (1 + x);
      return;
    case Function::kTanh:
      return Tanh(a);
    case Function::kErf:
      return Erf(a);
    default:
      for (size_t i = 0; i < count; ++i) a[i] = static_cast<float>(Compute(function, a[i], b[i]));
  }
}

#ifdef __x86_64__
// The same operations in the same order, on more elements at once.
[[gnu::target("avx2"), gnu::flatten]] void ApplyWithAvx2(Function function, Block& a,
                                                         const Block& b, size_t count) {
  ApplyOnAnyCpu(function, a, b, count);
}

[[gnu::target("avx512f"), gnu::flatten]] void ApplyWithAvx512(Function function, Block& a,
                                                              const Block& b, size_t count) {
  ApplyOnAnyCpu(function, a, b, count);
}
#endif

}  // namespace

void Apply(Function function, Block& a, const Block& b, size_t count) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return ApplyWithAvx512(function, a, b, count);
  if (__builtin_cpu_supports("avx2")) return ApplyWithAvx2(function, a, b, count);
#endif
  ApplyOnAnyCpu(function, a, b, count);
}

}  // namespace tare::runtime::kernels
