#include "sdk/runtime/kernels/block.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sdk/arith/exp.h"
#include "sdk/arith/wide_vectors.h"

namespace tare::runtime::kernels {
namespace {

// Highest power first.
template <size_t kTerms>
float Polynomial(const std::array<float, kTerms>& terms, float x) {
  float sum = terms[0];
  for (size_t i = 1; i < kTerms; ++i) sum = sum * x + terms[i];
  return sum;
}

// This and Erf are within 1e-6 of their results, and many times as fast as the C library's. Near 0
// their formulas would cancel, so Taylor's series takes over. `power` is exp(2x).
float Tanh(float x, float power) {
  constexpr std::array kSeries = {-17.0f / 315, 2.0f / 15, -1.0f / 3, 1.0f};
  const float near = x * Polynomial(kSeries, x * x);
  const float far = 1 - 2 / (power + 1);
  return std::abs(x) < 0.25f ? near : far;
}

// `bell` is exp(-x * x).
float Erf(float x, float bell) {
  constexpr std::array kSeries = {-1.0f / 1320, 1.0f / 216, -1.0f / 42, 1.0f / 10, -1.0f / 3, 1.0f};
  // Abramowitz and Stegun, formula 7.1.26.
  constexpr float kRate = 0.3275911f;
  constexpr std::array kTail = {1.061405429f, -1.453152027f, 1.421413741f, -0.284496736f,
                                0.254829592f};
  const float t = 1 / (1 + kRate * std::abs(x));
  const float near = 2 * std::numbers::inv_sqrtpi_v<float> * x * Polynomial(kSeries, x * x);
  const float far = std::copysign(1 - t * Polynomial(kTail, t) * bell, x);
  return std::abs(x) < 0.5f ? near : far;
}

void Map(const float* a, const float* b, size_t count, float* results, auto of) {
  for (size_t first = 0; first < count; first += kBlock) {
#pragma omp simd
    for (size_t i = 0; i < kBlock; ++i) results[first + i] = of(a[first + i], b[first + i]);
  }
}

void ApplyOnAnyCpu(Function function, const float* a, const float* b, size_t count,
                   float* results) {
  const auto each = [=, &b](auto of) { Map(a, b, count, results, of); };
  // In one place, since it is most of the code.
  if (function == Function::kExp || function == Function::kSigmoid || function == Function::kTanh ||
      function == Function::kErf) {
    const float factor = function == Function::kExp ? 1 : function == Function::kTanh ? 2 : -1;
    const bool squares = function == Function::kErf;
    each([=](float x, float /*y*/) { return Exp(factor * x * (squares ? x : 1)); });
    b = results;
  }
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
      return;
    case Function::kSigmoid:
      return each([](float /*x*/, float power) { return 1 / (1 + power); });
    case Function::kTanh:
      return each([](float x, float power) { return Tanh(x, power); });
    case Function::kErf:
      return each([](float x, float bell) { return Erf(x, bell); });
    default:
      for (size_t i = 0; i < count; ++i)
        results[i] = static_cast<float>(Compute(function, a[i], b[i]));
  }
}

}  // namespace

void Apply(Function function, const float* a, const float* b, size_t count, float* results) {
  WithWideVectors([=] { ApplyOnAnyCpu(function, a, b, count, results); });
}

}  // namespace tare::runtime::kernels
