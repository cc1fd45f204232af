#include "models/importing/elementwise.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "models/importing/activation.h"
#include "models/importing/constant.h"
#include "models/importing/sizes.h"
#include "sdk/arith/limits.h"

namespace tare::importing {
namespace {

Result<Dim> FoldPair(const SourceNode& node, Function function, const Dim& a, const Dim& b) {
  if (function == Function::kAdd) return a + b;
  if (function == Function::kSubtract) return a - b;
  if (function == Function::kMultiply) return a * b;
  if (function == Function::kDivide) {
    if (b == 0) return InvalidModel("it divides an integer by zero");
    if (b == -1) return 0 - a;
    if (const std::optional<Dim> quotient = DivideExactly(a, b)) return *quotient;
  }
  // Exporters compare a shape with -1 to spell out the arguments of an Expand.
  if (function == Function::kEqual &&
      (a.names() == b.names() || (a.factor() < 0) != (b.factor() < 0))) {
    return static_cast<int64_t>(a == b);
  }
  if (!a.is_static() || !b.is_static()) return node.NeedsSizes("its arithmetic", {a, b});
  if (function == Function::kLess) return static_cast<int64_t>(a.factor() < b.factor());
  if (function == Function::kLessOrEqual) return static_cast<int64_t>(a.factor() <= b.factor());
  if (function == Function::kDivide) return a.factor() / b.factor();
  if (function == Function::kMin) return std::min(a.factor(), b.factor());
  if (function == Function::kMax) return std::max(a.factor(), b.factor());
  return Unsupported("it is supported only on floats");
}

Result<float> FoldPair(const SourceNode& /*node*/, Function function, float a, float b) {
  return static_cast<float>(Compute(function, a, b));
}

Result<Tensor> Fold(const SourceNode& node, Function function, const Literal& a, const Literal& b) {
  if (a.elements.index() != b.elements.index()) {
    return InvalidModel("it mixes integers and floats");
  }
  TARE_ASSIGN_OR_RETURN(Literal result, Broadcast(a, b.shape));
  TARE_ASSIGN_OR_RETURN(const Literal right, Broadcast(b, a.shape));
  const auto fold = [&]<typename Elements>(Elements& elements) -> Status {
    const auto& others = std::get<Elements>(right.elements);
    for (size_t i = 0; i < elements.size(); ++i) {
      TARE_ASSIGN_OR_RETURN(elements[i], FoldPair(node, function, elements[i], others[i]));
    }
    return {};
  };
  TARE_RETURN_IF_ERROR(std::visit(fold, result.elements));
  const Tensor folded = Tensor::Of(std::move(result), node.output_name);
  return IsComparison(function) ? EmitCast(node, folded, NumberKind::kBool) : folded;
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

// One of the two is a value, and neither holds integers as a literal.
Result<Tensor> EmitInFloat(const SourceNode& node, Function function, const Tensor& a,
                           const Tensor& b) {
  if (const auto scalar = AsScalar(b)) return EmitWithScalar(node, function, a, b, *scalar, false);
  if (const auto scalar = AsScalar(a)) return EmitWithScalar(node, function, b, a, *scalar, true);
  if (function == Function::kAdd) return node.Emit(Add{}, {a, b});
  if (function == Function::kSubtract) return node.Emit(Subtract{}, {a, b});
  if (function == Function::kMultiply) return node.Emit(Multiply{}, {a, b});
  if (function == Function::kMin) return node.Emit(Minimum{}, {a, b});
  if (function == Function::kMax) return node.Emit(Maximum{}, {a, b});
  if (function != Function::kDivide || !b.literal || a.holds_integers()) {
    return node.Emit(Pairwise{{}, function}, {a, b});
  }
  TARE_ASSIGN_OR_RETURN(Tensor reciprocal, EmitTable(node, 1.0f / Expression(), b));
  reciprocal.name = "1/" + b.name;
  return node.Emit(Multiply{}, {a, reciprocal});
}

Result<Tensor> ToOperand(const SourceNode& node, Function function, const Tensor& x) {
  if (x.is_fixed() && x.holds_integers() && Calculates(function)) {
    for (const Dim& integer : *x.literal->dims()) {
      if (integer.factor() >= -kMaxInteger && integer.factor() <= kMaxInteger) continue;
      return Unsupported(fmt::format("it calculates with {}, and integers go only up to {}",
                                     integer.factor(), kMaxInteger));
    }
  }
  return EmitNamedSizes(node, AsFloats(x));
}

}  // namespace

Result<Tensor> EmitTable(const SourceNode& node, const Expression& expression, const Tensor& x) {
  if (expression == Expression()) return x;
  const bool compares = IsComparison(expression.terms().back().function);
  if (!x.is_fixed()) {
    TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(Table{expression}, {x}));
    y.is_index = y.is_index || compares;
    return Typed(y, compares ? SourceType::kInt32 : y.type);
  }
  std::vector<float> results = *AsFloats(x).literal->floats();
  for (float& result : results) result = static_cast<float>(expression(result));
  const Tensor y = Tensor::Of({x.literal->shape, std::move(results)}, x.name);
  return compares || x.holds_integers() ? EmitCast(node, y, NumberKind::kInt64) : y;
}

Result<Tensor> EmitBinary(const SourceNode& node, Function function, const Tensor& a,
                          const Tensor& b) {
  if (a.literal && b.literal) return Fold(node, function, *a.literal, *b.literal);
  TARE_ASSIGN_OR_RETURN(const Tensor left, ToOperand(node, function, a));
  TARE_ASSIGN_OR_RETURN(const Tensor right, ToOperand(node, function, b));
  TARE_ASSIGN_OR_RETURN(Tensor y, EmitInFloat(node, function, left, right));
  if (IsComparison(function)) {
    y.is_index = true;
    return Typed(y, SourceType::kInt32);
  }
  const bool truncates = function == Function::kDivide || function == Function::kPow;
  if (!truncates) return y;
  if (!a.holds_integers()) return Typed(y, SourceType::kFloat32);
  return EmitTable(node, formulas::Truncate(), y);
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
  if (x.literal && x.literal->dims() != nullptr) {
    return EmitBinary(node, Function::kSubtract, ScalarOf(0), x);
  }
  return EmitTable(node, Expression() * -1.0f, x);
}

Result<Tensor> EmitScaled(const SourceNode& node, const Tensor& x, float factor) {
  if (factor == 1) return x;
  TARE_ASSIGN_OR_RETURN(
      Tensor scaled,
      EmitBinary(node, Function::kMultiply, x, Tensor::Filled({}, factor, node.name + "/factor")));
  scaled.name = x.name;
  return scaled;
}

}  // namespace tare::importing
