#include "models/importing/elementwise.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "models/importing/constant.h"
#include "models/importing/sizes.h"

namespace tare::importing {
namespace {

// Whether it cannot be negative.
bool IsSize(const Target& target, const Dim& x) {
  if (target.trusts_differences) return x.Terms().front().factor() >= 0;
  const auto is_size = [&](const std::string& name) {
    if (target.learned_dims.contains(name)) return true;
    const Dim formula = x.is_name() ? x : target.FormulaOf(Dim::Named(name));
    if (const auto* quotient = formula.quotient()) return IsSize(target, quotient->first);
    const std::vector<Dim> terms = formula.Terms();
    return terms.size() == 1 ||
           std::ranges::all_of(terms, [&](const Dim& term) { return IsSize(target, term); });
  };
  return x.factor() >= 0 && std::ranges::all_of(x.names(), is_size);
}

// These are empty if the result has no formula, and so is left for the model to compute.
std::optional<Dim> FoldPair(const Target& target, IntegerFunction function, const Dim& a,
                            const Dim& b) {
  if (a.is_static() && b.is_static()) return Compute(function, a.factor(), b.factor());
  if (function == IntegerFunction::kAdd) return a + b;
  if (function == IntegerFunction::kSubtract) return a - b;
  if (function == IntegerFunction::kMultiply) return a * b;
  if (function != IntegerFunction::kDivide && function != IntegerFunction::kModulo)
    return std::nullopt;
  const bool divides = function == IntegerFunction::kDivide;
  if (divides && b == -1) return 0 - a;
  if (const std::optional<Dim> quotient = DivideExactly(a, b)) return divides ? *quotient : 0;
  if (!b.is_static() || b.factor() < 1 || b.factor() > INT32_MAX || !IsSize(target, a))
    return std::nullopt;
  return divides ? std::optional(DivideDown(a, static_cast<int32_t>(b.factor()))) : std::nullopt;
}

std::optional<Dim> FoldPair(const Target& target, Function comparison, const Dim& a, const Dim& b) {
  const auto is_negative = [](const Dim& x) { return x.is_static() && x.factor() < 0; };
  // Exporters compare a shape with -1 to spell out the arguments of an Expand.
  if (comparison == Function::kEqual &&
      (a.names() == b.names() || (is_negative(a) && IsSize(target, b)) ||
       (is_negative(b) && IsSize(target, a)))) {
    return static_cast<int64_t>(a == b);
  }
  if (!a.is_static() || !b.is_static()) return std::nullopt;
  return static_cast<int64_t>(ComparisonHolds(comparison, a.factor(), b.factor()));
}

std::optional<float> FoldPair(const Target& /*target*/, Function function, float a, float b) {
  return static_cast<float>(Compute(function, a, b));
}

template <typename Element>
Result<Tensor> Fold(const SourceNode& node, auto function, const Op& op, const Tensor& a,
                    const Tensor& b) {
  TARE_ASSIGN_OR_RETURN(Literal result, Broadcast(*a.literal, b.literal->shape));
  TARE_ASSIGN_OR_RETURN(const Literal right, Broadcast(*b.literal, a.literal->shape));
  auto& elements = std::get<std::vector<Element>>(result.elements);
  const auto& others = std::get<std::vector<Element>>(right.elements);
  for (size_t i = 0; i < elements.size(); ++i) {
    std::optional<Element> folded = FoldPair(*node.target, function, elements[i], others[i]);
    if (!folded) return node.Emit(op, {a, b});
    if constexpr (std::is_same_v<Element, Dim>) node.target->Remember(elements[i], others[i]);
    elements[i] = *std::move(folded);
  }
  return Tensor::Of(std::move(result), node.output_name);
}

std::optional<IntegerFunction> OnIntegers(Function function) {
  switch (function) {
    case Function::kAdd:
      return IntegerFunction::kAdd;
    case Function::kSubtract:
      return IntegerFunction::kSubtract;
    case Function::kMultiply:
      return IntegerFunction::kMultiply;
    case Function::kDivide:
      return IntegerFunction::kDivide;
    case Function::kMin:
      return IntegerFunction::kMin;
    case Function::kMax:
      return IntegerFunction::kMax;
    case Function::kPow:
      return IntegerFunction::kPower;
    default:
      return std::nullopt;
  }
}

std::optional<float> AsScalar(const Tensor& tensor) {
  if (!tensor.literal || tensor.literal->size() != 1 || tensor.literal->floats() == nullptr) {
    return std::nullopt;
  }
  return tensor.literal->floats()->front();
}

// Rather than compare or choose.
bool Calculates(Function function) {
  return function <= Function::kDivide || function == Function::kPow;
}

// `x` and one number, which is the left operand if `scalar_first`.
Result<Tensor> EmitWithScalar(const SourceNode& node, Function function, const Tensor& x,
                              const Tensor& constant, float scalar, bool scalar_first) {
  if (std::isnan(scalar) || (std::isinf(scalar) && Calculates(function))) {
    return InvalidModel(fmt::format(
        "its constant '{}' holds {}; only finite numbers can be quantized", constant.name, scalar));
  }
  if (function == Function::kDivide && !scalar_first && scalar == 0) {
    return InvalidModel(fmt::format("it divides by '{}', which is zero", constant.name));
  }
  const Expression input;
  Expression formula =
      scalar_first ? Apply(function, scalar, input) : Apply(function, input, scalar);
  // Unlike a power, a product is exact in float.
  if (formula == Apply(Function::kPow, input, 2.0f)) formula = input * input;
  if (formula == Apply(Function::kPow, input, 3.0f)) formula = input * input * input;
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitTable(node, formula, x));
  Shape shape = y.shape;
  shape.insert(shape.begin(), std::max(0, constant.rank() - y.rank()), 1);
  return node.EmitReshape(y, shape);
}

// One of the two is a value.
Result<Tensor> EmitInFloat(const SourceNode& node, Function function, const Tensor& a,
                           const Tensor& b) {
  if (const auto scalar = AsScalar(b)) return EmitWithScalar(node, function, a, b, *scalar, false);
  if (const auto scalar = AsScalar(a)) return EmitWithScalar(node, function, b, a, *scalar, true);
  if (function == Function::kAdd) return node.Emit(Add{}, {a, b});
  if (function == Function::kSubtract) return node.Emit(Subtract{}, {a, b});
  if (function == Function::kMultiply) return node.Emit(Multiply{}, {a, b});
  if (function == Function::kMin) return node.Emit(Minimum{}, {a, b});
  if (function == Function::kMax) return node.Emit(Maximum{}, {a, b});
  if (function != Function::kDivide || !b.literal) {
    return node.Emit(Pairwise{{}, function}, {a, b});
  }
  TARE_ASSIGN_OR_RETURN(Tensor reciprocal, EmitTable(node, 1.0f / Expression(), b));
  reciprocal.name = "1/" + b.name;
  return node.Emit(Multiply{}, {a, reciprocal});
}

Result<Tensor> EmitComparison(const SourceNode& node, Function function, const Tensor& a,
                              const Tensor& b) {
  if (!a.literal || !b.literal) return node.Emit(Compare{function}, {a, b});
  TARE_ASSIGN_OR_RETURN(const Tensor folded,
                        a.holds_integers() ? Fold<Dim>(node, function, Compare{function}, a, b)
                                           : Fold<float>(node, function, Compare{function}, a, b));
  return EmitCast(node, folded, ElementType::kBool);
}

// Whether it maps integers to integers, with the functions of EmitIntegerTerm alone.
bool StaysWhole(const Term& term) {
  using enum Function;
  if (term.function == kConstant) return term.constant == std::trunc(term.constant);
  constexpr std::array kWhole = {kInput, kAdd, kSubtract, kMultiply, kMin, kMax, kAbs, kSign};
  return std::ranges::count(kWhole, term.function) > 0;
}

Result<Tensor> EmitIntegerTerm(const SourceNode& node, const Term& term, const Tensor& x,
                               std::span<const Tensor> earlier) {
  if (term.function == Function::kInput) return x;
  if (term.function == Function::kConstant) return ScalarOf(Truncate(term.constant, x.type));
  const Tensor& a = earlier[term.a];
  if (OperandCount(term.function) == 2) return EmitBinary(node, term.function, a, earlier[term.b]);
  if (term.function == Function::kSign) {
    TARE_ASSIGN_OR_RETURN(const Tensor capped, EmitBinary(node, Function::kMin, a, ScalarOf(1)));
    return LowestOf(x.type) == 0 ? capped : EmitBinary(node, Function::kMax, capped, ScalarOf(-1));
  }
  if (LowestOf(x.type) == 0) return a;
  TARE_ASSIGN_OR_RETURN(const Tensor negated, EmitNegation(node, a));
  return EmitBinary(node, Function::kMax, a, negated);
}

Result<Tensor> EmitIntegerTable(const SourceNode& node, const Expression& expression,
                                const Tensor& x) {
  if (!std::ranges::all_of(expression.terms(), StaysWhole)) {
    TARE_ASSIGN_OR_RETURN(Tensor y, EmitCast(node, x, ElementType::kFloat32));
    TARE_ASSIGN_OR_RETURN(y, EmitTable(node, expression, y));
    return EmitCast(node, y, x.type);
  }
  // A named size has no minimum or sign until the model runs.
  TARE_ASSIGN_OR_RETURN(const Tensor input, EmitNamedSizes(node, x));
  std::vector<Tensor> results;
  for (const Term& term : expression.terms()) {
    TARE_ASSIGN_OR_RETURN(Tensor result, EmitIntegerTerm(node, term, input, results));
    results.push_back(std::move(result));
  }
  return results.back();
}

}  // namespace

Result<Tensor> EmitTable(const SourceNode& node, const Expression& expression, const Tensor& x) {
  if (expression == Expression()) return x;
  if (x.holds_integers()) return EmitIntegerTable(node, expression, x);
  if (!x.literal) return node.Emit(LookupTable{expression}, {x});
  std::vector<float> results = *x.literal->floats();
  for (float& result : results) result = static_cast<float>(expression(result));
  return Tensor::Of({x.literal->shape, std::move(results)}, x.name);
}

Result<Tensor> EmitIntegerArithmetic(const SourceNode& node, IntegerFunction function,
                                     const Tensor& a, const Tensor& b) {
  if (!a.holds_integers() || !b.holds_integers())
    return Unsupported("it is supported only on integers");
  const IntegerArithmetic op{function};
  if (!a.literal || !b.literal) return node.Emit(op, {a, b});
  const bool divides = function == IntegerFunction::kDivide || function == IntegerFunction::kModulo;
  if (divides && std::ranges::count(*b.literal->dims(), 0) > 0)
    return InvalidModel("it divides an integer by zero");
  return Fold<Dim>(node, function, op, a, b);
}

Result<Tensor> EmitBinary(const SourceNode& node, Function function, const Tensor& a,
                          const Tensor& b) {
  if (a.holds_integers() != b.holds_integers()) {
    if (function != Function::kPow) return InvalidModel("it mixes integers and floats");
    TARE_ASSIGN_OR_RETURN(const Tensor base, EmitCast(node, a, ElementType::kFloat32));
    TARE_ASSIGN_OR_RETURN(const Tensor exponent, EmitCast(node, b, ElementType::kFloat32));
    TARE_ASSIGN_OR_RETURN(const Tensor power, EmitBinary(node, function, base, exponent));
    return EmitCast(node, power, a.type);
  }
  if (IsComparison(function)) return EmitComparison(node, function, a, b);
  if (a.holds_integers()) return EmitIntegerArithmetic(node, OnIntegers(function).value(), a, b);
  if (a.literal && b.literal) return Fold<float>(node, function, Pairwise{{}, function}, a, b);
  return EmitInFloat(node, function, a, b);
}

Result<Tensor> EmitChain(const SourceNode& node, Function function,
                         std::span<const Tensor> operands) {
  Tensor result = operands.front();
  for (const Tensor& operand : operands.subspan(1)) {
    TARE_ASSIGN_OR_RETURN(result, EmitBinary(node, function, result, operand));
  }
  return result;
}

Result<Tensor> EmitNegation(const SourceNode& node, const Tensor& x) {
  if (x.holds_integers()) return EmitBinary(node, Function::kSubtract, ScalarOf(0), x);
  return EmitTable(node, Expression() * -1.0f, x);
}

Result<Tensor> EmitScaled(const SourceNode& node, const Tensor& x, float factor) {
  if (factor == 1) return x;
  if (x.holds_integers()) return EmitTable(node, Expression() * factor, x);
  TARE_ASSIGN_OR_RETURN(
      Tensor scaled,
      EmitBinary(node, Function::kMultiply, x, Tensor::Filled({}, factor, node.name + "/factor")));
  scaled.name = x.name;
  return scaled;
}

}  // namespace tare::importing
