#include "sdk/arith/function.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace tare {

double Compute(Function function, double a, double b) {
  switch (function) {
    case Function::kAdd:
      return a + b;
    case Function::kSubtract:
      return a - b;
    case Function::kMultiply:
      return a * b;
    case Function::kDivide:
      return a / b;
    case Function::kMin:
      return std::isnan(b) ? b : std::min(a, b);
    case Function::kMax:
      return std::isnan(b) ? b : std::max(a, b);
    case Function::kPow:
      return std::pow(a, b);
    case Function::kAbs:
      return std::abs(a);
    case Function::kCeil:
      return std::ceil(a);
    case Function::kCos:
      return std::cos(a);
    case Function::kErf:
      return std::erf(a);
    case Function::kExp:
      return std::exp(a);
    case Function::kFloor:
      return std::floor(a);
    case Function::kLog:
      return std::log(a);
    case Function::kRound:
      return std::nearbyint(a);
    case Function::kSigmoid:
      return 1 / (1 + std::exp(-a));
    case Function::kSign:
      return std::abs(a) > 0 ? std::copysign(1.0, a) : a + 0.0;
    case Function::kSin:
      return std::sin(a);
    case Function::kSoftplus:
      return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)));
    case Function::kSqrt:
      return std::sqrt(a);
    case Function::kTanh:
      return std::tanh(a);
    case Function::kEqual:
      return a == b ? 1 : 0;
    case Function::kLess:
      return a < b ? 1 : 0;
    case Function::kLessOrEqual:
      return a <= b ? 1 : 0;
    case Function::kKeep:
      return a != 0 ? b : 0;
    case Function::kInput:
    case Function::kConstant:
      break;
  }
  std::abort();
}

}  // namespace tare
