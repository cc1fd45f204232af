#include "models/graph/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>

namespace tare {
namespace {

struct Definition {
  // A format string of the operands.
  std::string_view notation;
  double (*compute)(double a, double b);
};

// In the order of Function, from kAdd on.
constexpr std::array kDefinitions = std::to_array<Definition>({
    {"({} + {})", [](double a, double b) { return a + b; }},
    {"({} - {})", [](double a, double b) { return a - b; }},
    {"({} * {})", [](double a, double b) { return a * b; }},
    {"({} / {})", [](double a, double b) { return a / b; }},
    {"min({}, {})", [](double a, double b) { return std::min(a, b); }},
    {"max({}, {})", [](double a, double b) { return std::max(a, b); }},
    {"pow({}, {})", [](double a, double b) { return std::pow(a, b); }},
    {"abs({})", [](double a, double) { return std::abs(a); }},
    {"ceil({})", [](double a, double) { return std::ceil(a); }},
    {"cos({})", [](double a, double) { return std::cos(a); }},
    {"erf({})", [](double a, double) { return std::erf(a); }},
    {"exp({})", [](double a, double) { return std::exp(a); }},
    {"floor({})", [](double a, double) { return std::floor(a); }},
    {"log({})", [](double a, double) { return std::log(a); }},
    {"round({})", [](double a, double) { return std::nearbyint(a); }},
    {"sigmoid({})", [](double a, double) { return 1 / (1 + std::exp(-a)); }},
    {"sign({})", [](double a, double) { return a == 0 ? 0.0 : std::copysign(1.0, a); }},
    {"sin({})", [](double a, double) { return std::sin(a); }},
    {"softplus({})",
     [](double a, double) { return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a))); }},
    {"sqrt({})", [](double a, double) { return std::sqrt(a); }},
    {"tanh({})", [](double a, double) { return std::tanh(a); }},
});
constexpr auto kFirstDefined = static_cast<size_t>(Function::kAdd);
static_assert(kFirstDefined + kDefinitions.size() == static_cast<size_t>(Function::kTanh) + 1);

const Definition& DefinitionOf(Function function) {
  return kDefinitions.at(static_cast<size_t>(function) - kFirstDefined);
}

}  // namespace

int OperandCount(Function function) {
  if (function <= Function::kConstant) return 0;
  return function <= Function::kPow ? 2 : 1;
}

std::optional<Expression> Expression::FromTerms(std::vector<Term> terms) {
  if (terms.empty()) return std::nullopt;
  for (size_t i = 0; i < terms.size(); ++i) {
    const Term& term = terms[i];
    if (term.function > Function::kTanh) return std::nullopt;
    if (OperandCount(term.function) > 0 && std::max(term.a, term.b) >= i) return std::nullopt;
  }
  Expression expression;
  expression.terms_ = std::move(terms);
  return expression;
}

double Expression::operator()(double x) const {
  std::vector<double> results;
  results.reserve(terms_.size());
  for (const Term& term : terms_) {
    if (OperandCount(term.function) == 0) {
      results.push_back(term.function == Function::kInput ? x : term.constant);
    } else {
      results.push_back(DefinitionOf(term.function).compute(results[term.a], results[term.b]));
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

std::string Expression::ToString() const {
  constexpr size_t kLongest = 120;
  std::vector<std::string> texts;
  for (const Term& term : terms_) {
    if (OperandCount(term.function) == 0) {
      texts.push_back(term.function == Function::kInput ? "x" : fmt::format("{:g}", term.constant));
      continue;
    }
    const std::string text = fmt::format(fmt::runtime(DefinitionOf(term.function).notation),
                                         texts[term.a], texts[term.b]);
    texts.push_back(text.size() > kLongest ? "(...)" : text);
  }
  const std::string& text = texts.back();
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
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

Bounds Then(const Bounds& first, const Bounds& second) {
  const auto limit = [&](float x) { return std::min(std::max(x, second.min), second.max); };
  return {limit(first.min), limit(first.max)};
}

}  // namespace tare
