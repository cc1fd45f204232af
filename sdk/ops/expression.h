#ifndef TARE_SDK_OPS_EXPRESSION_H_
#define TARE_SDK_OPS_EXPRESSION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "sdk/arith/affine.h"
#include "sdk/arith/function.h"  // IWYU pragma: export

namespace tare {

// One step of an expression. `a` and `b` index earlier steps.
struct Term {
  Function function = Function::kInput;
  uint32_t a = 0;
  uint32_t b = 0;
  float constant = 0.0f;

  bool operator==(const Term&) const = default;
};

// A real function of one number, x. Equal subexpressions are stored once, and
// the last term is the result.
//
//   const Expression x;
//   const Expression silu = x * Apply(Function::kSigmoid, x);
class Expression {
 public:
  // x itself.
  Expression() : terms_{Term{}} {}
  // Implicit, so that a formula reads x * 0.5f.
  Expression(float constant) : terms_{{.function = Function::kConstant, .constant = constant}} {}
  // They may not be valid.
  explicit Expression(std::vector<Term> terms) : terms_(std::move(terms)) {}

  // False if there is no term, or one reads a term that is not earlier.
  bool IsValid() const;
  std::span<const Term> terms() const { return terms_; }
  double operator()(double x) const;
  // This function of `inner`'s result.
  Expression Of(const Expression& inner) const;
  // The limits, if this only clamps x: nested min and max with constants.
  std::optional<Bounds> AsClamp() const;

  bool operator==(const Expression&) const = default;

  friend Expression Apply(Function function, const Expression& a);
  friend Expression Apply(Function function, const Expression& a, const Expression& b);

 private:
  uint32_t Intern(const Term& term);
  // Copies `other` in, with term `x` for its input if given. Returns its result.
  uint32_t Include(const Expression& other, std::optional<uint32_t> x = std::nullopt);

  std::vector<Term> terms_;
};

Expression Apply(Function function, const Expression& a);
Expression Apply(Function function, const Expression& a, const Expression& b);
Expression Clamp(const Expression& a, const Bounds& bounds);
// 1 where it is 0, and elsewhere 0.
Expression IsZero(const Expression& a);

inline Expression operator+(const Expression& a, const Expression& b) {
  return Apply(Function::kAdd, a, b);
}
inline Expression operator-(const Expression& a, const Expression& b) {
  return Apply(Function::kSubtract, a, b);
}
inline Expression operator*(const Expression& a, const Expression& b) {
  return Apply(Function::kMultiply, a, b);
}
inline Expression operator/(const Expression& a, const Expression& b) {
  return Apply(Function::kDivide, a, b);
}

// The bounds that have the effect of `first`, then `second`.
Bounds Then(const Bounds& first, const Bounds& second);

}  // namespace tare

#endif  // TARE_SDK_OPS_EXPRESSION_H_
