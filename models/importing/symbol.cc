#include "models/importing/symbol.h"

#include <algorithm>
#include <cmath>

#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/gather.h"
#include "models/importing/indexing.h"
#include "models/importing/logic.h"
#include "models/importing/movement.h"
#include "models/importing/padding.h"
#include "models/importing/sizes.h"
#include "models/importing/weighted.h"
#include "models/passes/permutation.h"

namespace tare::importing {
namespace {

using Operand = Symbol::Operand;

// `emit` takes the tensors of all.
Symbol WithAll(const std::vector<Symbol>& symbols, const auto& emit) {
  const Result<std::vector<Tensor>> tensors = ResultsOf(symbols);
  const SourceNode& node = symbols.front().node();
  return tensors.ok() ? Symbol(node, emit(node, *tensors)) : Symbol(node, tensors.status());
}

// `emit` takes the tensor and the axis, counted from the start.
Symbol Along(const Symbol& x, int32_t stated, const auto& emit) {
  return x.Then([&](const Tensor& tensor) -> Result<Tensor> {
    TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated, tensor.rank()));
    return emit(tensor, axis);
  });
}

std::vector<Symbol> OfOneType(const Operand& a, const Operand& b) {
  const Symbol& typed = a.symbol() != nullptr ? *a.symbol() : *b.symbol();
  return {a.Like(typed), b.Like(typed)};
}

}  // namespace

Symbol Operand::Like(const Symbol& other) const {
  if (symbol() != nullptr) return *symbol();
  const SourceNode& node = other.node();
  const bool is_float = other.type() == ElementType::kFloat32;
  if (const auto* size = std::get_if<Dim>(&held_)) {
    const Symbol integer(node, ScalarOf(*size));
    return is_float ? integer.Floats() : integer;
  }
  const double number = std::get<double>(held_);
  if (!is_float && !(number == std::trunc(number) && std::abs(number) < 0x1p62)) {
    return other.Then([](const Tensor& x) {
      return Unsupported("it is not supported on integers, which '" + x.name + "' holds");
    });
  }
  return {node, is_float ? Tensor::Filled({}, static_cast<float>(number), node.name + "/number")
                         : ScalarOf(static_cast<int64_t>(number))};
}

Symbol Symbol::Count(const SourceNode& node, const Dim& count, int32_t trailing_axes) {
  return {node, EmitCount(node, count, trailing_axes)};
}

Symbol Symbol::Zeros(const SourceNode& node, const Shape& shape) {
  return Symbol(node, Tensor::Filled({}, 0, node.name + "/zeros")).Expanded(shape);
}

Dim Symbol::size(int32_t axis) const {
  const Result<int32_t> resolved = ResolveAxis(axis, rank());
  return resolved.ok() ? tensor_->shape[*resolved] : 1;
}

Symbol Symbol::Map(const Expression& expression) const {
  return Then([&](const Tensor& x) { return EmitTable(*node_, expression, x); });
}

Symbol Symbol::To(ElementType type) const {
  return Then([&](const Tensor& x) { return EmitCast(*node_, x, type); });
}

Symbol Symbol::Not() const { return Equal(*this, 0); }

Symbol Symbol::Reshaped(const Shape& shape) const {
  return Then([&](const Tensor& x) { return EmitOpenReshape(*node_, x, shape); });
}

Symbol Symbol::Transposed(const Sizes& axes) const {
  return Then([&](const Tensor& x) { return EmitStatedTranspose(*node_, x, axes); });
}

Symbol Symbol::Moved(int32_t from, int32_t to) const {
  return Along(*this, from, [&](const Tensor& x, int32_t axis) -> Result<Tensor> {
    TARE_ASSIGN_OR_RETURN(const int32_t place, ResolveAxis(to, x.rank()));
    Permutation order = IdentityPermutation(x.rank());
    order.erase(order.begin() + axis);
    order.insert(order.begin() + place, axis);
    return node_->EmitTranspose(x, order);
  });
}

Symbol Symbol::Unsqueezed(const Sizes& axes) const {
  return Then([&](const Tensor& x) { return EmitUnsqueeze(*node_, x, axes); });
}

Symbol Symbol::Expanded(const Shape& shape) const {
  return Then([&](const Tensor& x) { return EmitExpand(*node_, x, shape); });
}

Symbol Symbol::Sliced(int32_t axis, int64_t start, int64_t end, int64_t step) const {
  return Along(*this, axis, [&](const Tensor& x, int32_t along) {
    return EmitSliceAlong(*node_, x, along, MakeSliceAxis(start, end, step));
  });
}

Symbol Symbol::Entry(int32_t axis, int64_t index) const {
  return Gathered(axis, {*node_, ScalarOf(index)});
}

Symbol Symbol::Gathered(int32_t axis, const Symbol& indices) const {
  return WithAll({*this, indices}, [&](const SourceNode& node, const auto& x) {
    return EmitGather(node, x[0], x[1], axis);
  });
}

Symbol Symbol::Padded(int32_t axis, const Dim& before, const Dim& after, PadMode mode,
                      float value) const {
  return Along(*this, axis, [&](const Tensor& x, int32_t along) {
    Shape befores(x.rank(), 0);
    Shape afters(x.rank(), 0);
    befores[along] = before;
    afters[along] = after;
    return EmitPadBy(*node_, x, befores, afters, value, mode);
  });
}

Symbol Symbol::Reduced(Statistic statistic, const Sizes& axes, bool keep_dims) const {
  return Then([&](const Tensor& x) -> Result<Tensor> {
    TARE_ASSIGN_OR_RETURN(const std::vector<int32_t> resolved, ResolveAxes(axes, x.rank()));
    return EmitReduction(*node_, statistic, x, resolved, keep_dims);
  });
}

Symbol Combine(Function function, const Operand& a, const Operand& b) {
  return WithAll(OfOneType(a, b), [&](const SourceNode& node, const auto& x) {
    return EmitBinary(node, function, x[0], x[1]);
  });
}

Symbol operator+(const Operand& a, const Operand& b) { return Combine(Function::kAdd, a, b); }
Symbol operator-(const Operand& a, const Operand& b) { return Combine(Function::kSubtract, a, b); }
Symbol operator*(const Operand& a, const Operand& b) { return Combine(Function::kMultiply, a, b); }
Symbol operator/(const Operand& a, const Operand& b) { return Combine(Function::kDivide, a, b); }

Symbol Quotient(const Operand& a, const Operand& b) {
  return Layer(Pairwise{{}, Function::kDivide}, OfOneType(a, b));
}

Symbol Modulo(const Symbol& a, const Operand& b) {
  if (a.type() == ElementType::kFloat32) return a - (Quotient(a, b).Map(Function::kFloor) * b);
  return WithAll(OfOneType(a, b), [](const SourceNode& node, const auto& x) {
    return EmitIntegerArithmetic(node, IntegerFunction::kModulo, x[0], x[1]);
  });
}

Symbol Where(const Symbol& condition, const Operand& a, const Operand& b) {
  std::vector<Symbol> operands = OfOneType(a, b);
  operands.push_back(condition);
  return WithAll(operands, [](const SourceNode& node, const auto& x) {
    return EmitWhere(node, x[2], x[0], x[1]);
  });
}

Symbol Joined(const std::vector<Symbol>& parts, int32_t axis) {
  return WithAll(parts,
                 [&](const SourceNode& node, const auto& x) { return EmitConcat(node, x, axis); });
}

Symbol Stacked(std::vector<Symbol> parts, int32_t axis) {
  for (Symbol& part : parts) part = part.Unsqueezed({axis});
  return Joined(parts, axis);
}

Symbol Product(const Symbol& a, const Symbol& b) {
  return WithAll(
      {a, b}, [](const SourceNode& node, const auto& x) { return EmitMatMul(node, x[0], x[1]); });
}

Symbol Layer(const Op& op, const std::vector<Symbol>& operands) {
  return WithAll(operands, [&](const SourceNode& node, const auto& x) { return node.Emit(op, x); });
}

Result<std::vector<Tensor>> ResultsOf(const std::vector<Symbol>& symbols) {
  std::vector<Tensor> tensors;
  for (const Symbol& symbol : symbols) {
    TARE_ASSIGN_OR_RETURN(tensors.emplace_back(), symbol.result());
  }
  return tensors;
}

}  // namespace tare::importing
