#include "sdk/ops/expression.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tare {

bool Expression::IsValid() const {
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    if (OperandCount(term.function) > 0 && std::max(term.a, term.b) >= i) return false;
  }
  return !terms_.empty();
}

double Expression::operator()(double x) const {
  std::vector<double> results;
  results.reserve(terms_.size());
  for (const Term& term : terms_) {
    if (OperandCount(term.function) == 0) {
      results.push_back(term.function == Function::kInput ? x : term.constant);
    } else {
      results.push_back(Compute(term.function, results[term.a], results[term.b]));
    }
  }
  return results.back();
}

uint32_t Expression::Intern(const Term& term) {
  const auto index = static_cast<uint32_t>(std::ranges::find(terms_, term) - terms_.begin());
  if (index == terms_.size()) terms_.push_back(term);
  return index;
}

uint32_t Expression::Include(const Expression& other, std::optional<uint32_t> x) {
  std::vector<uint32_t> moved;
  for (Term term : other.terms_) {
    if (OperandCount(term.function) >= 1) term.a = moved[term.a];
    if (OperandCount(term.function) == 2) term.b = moved[term.b];
    moved.push_back(term.function == Function::kInput && x ? *x : Intern(term));
  }
  return moved.back();
}

Expression Expression::Of(const Expression& inner) const {
  Expression result = inner;
  // A constant function may find its result among the inner terms.
  result.terms_.resize(result.Include(*this, inner.terms_.size() - 1) + 1);
  return result;
}

std::optional<Bounds> Expression::AsClamp() const {
  Bounds outer;
  const Term* term = &terms_.back();
  while (term->function == Function::kMin || term->function == Function::kMax) {
    const Term* inner = &terms_[term->a];
    const Term* limit = &terms_[term->b];
    if (inner->function == Function::kConstant) std::swap(inner, limit);
    if (limit->function != Function::kConstant || std::isnan(limit->constant)) return std::nullopt;
    outer = Then(term->function == Function::kMin ? Bounds{.max = limit->constant}
                                                  : Bounds{.min = limit->constant},
                 outer);
    term = inner;
  }
  if (term->function != Function::kInput) return std::nullopt;
  return outer;
}

Expression Apply(Function function, const Expression& a) {
  Expression result = a;
  result.terms_.push_back({function, static_cast<uint32_t>(a.terms_.size() - 1)});
  return result;
}

Expression Apply(Function function, const Expression& a, const Expression& b) {
  Expression result = a;
  const uint32_t b_index = result.Include(b);
  result.terms_.push_back({function, static_cast<uint32_t>(a.terms_.size() - 1), b_index});
  return result;
}

Expression Clamp(const Expression& a, const Bounds& bounds) {
  const Expression raised = bounds.min == Bounds{}.min ? a : Apply(Function::kMax, a, bounds.min);
  return bounds.max == Bounds{}.max ? raised : Apply(Function::kMin, raised, bounds.max);
}

Expression IsZero(const Expression& a) { return Apply(Function::kEqual, a, 0.0f); }

Bounds Then(const Bounds& first, const Bounds& second) {
  const auto limit = [&](float x) { return std::min(std::max(x, second.min), second.max); };
  return {limit(first.min), limit(first.max)};
}

}  // namespace tare
