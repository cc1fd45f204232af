#ifndef TARE_MODELS_IMPORTING_SYMBOL_H_
#define TARE_MODELS_IMPORTING_SYMBOL_H_

#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "models/importing/reduction.h"
#include "models/importing/source_node.h"
#include "sdk/ops/expression.h"

namespace tare::importing {

// A tensor in a formula, for the operators that become several layers:
//
//   const Symbol x(node, node.input(0));
//   return (x - x.Mean({-1})).result();
//
// An error passes through whatever is computed from it, and so is checked once, at the end.
// Literals are folded. Negative axes count from the end.
class Symbol {
 public:
  // A number takes the type of the symbol that it meets.
  class Operand;

  Symbol(const SourceNode& node, Result<Tensor> tensor)
      : node_(&node), tensor_(std::move(tensor)) {}
  // 0, 1, 2 and so on along the first axis, before so many of size 1.
  static Symbol Count(const SourceNode& node, const Dim& count, int32_t trailing_axes = 0);
  static Symbol Zeros(const SourceNode& node, const Shape& shape);

  const SourceNode& node() const { return *node_; }
  const Result<Tensor>& result() const { return tensor_; }
  // After an error, these describe one float.
  Shape shape() const { return tensor_.ok() ? tensor_->shape : Shape(); }
  int32_t rank() const { return static_cast<int32_t>(shape().size()); }
  ElementType type() const { return tensor_.ok() ? tensor_->type : ElementType::kFloat32; }
  // 1 if there is no such axis.
  Dim size(int32_t axis) const;

  // `emit` takes the tensor, and returns a Result<Tensor>.
  Symbol Then(const auto& emit) const {
    return tensor_.ok() ? Symbol(*node_, emit(*tensor_)) : *this;
  }

  Symbol Map(const Expression& expression) const;
  Symbol Map(Function function) const { return Map(Apply(function, Expression())); }
  Symbol To(ElementType type) const;
  Symbol Floats() const { return To(ElementType::kFloat32); }
  Symbol Integers() const { return To(ElementType::kInt64); }
  Symbol Not() const;

  // One size may be -1.
  Symbol Reshaped(const Shape& shape) const;
  Symbol Transposed(const Sizes& axes) const;
  Symbol Moved(int32_t from, int32_t to) const;
  Symbol Unsqueezed(const Sizes& axes) const;
  Symbol Expanded(const Shape& shape) const;
  Symbol Sliced(int32_t axis, int64_t start, int64_t end = INT32_MAX, int64_t step = 1) const;
  Symbol Reversed(int32_t axis) const { return Sliced(axis, -1, INT32_MIN, -1); }
  // Without the axis.
  Symbol Entry(int32_t axis, int64_t index) const;
  Symbol Gathered(int32_t axis, const Symbol& indices) const;
  Symbol Padded(int32_t axis, const Dim& before, const Dim& after,
                PadMode mode = PadMode::kConstant, float value = 0) const;

  Symbol Reduced(Statistic statistic, const Sizes& axes, bool keep_dims = true) const;
  Symbol Sum(const Sizes& axes) const { return Reduced(Statistic::kSum, axes); }

  friend Symbol operator+(const Operand& a, const Operand& b);
  friend Symbol operator-(const Operand& a, const Operand& b);
  friend Symbol operator*(const Operand& a, const Operand& b);
  friend Symbol operator/(const Operand& a, const Operand& b);

 private:
  const SourceNode* node_;
  Result<Tensor> tensor_;
};

class Symbol::Operand {
 public:
  // All implicit, so that a formula reads x * 0.5.
  Operand(Symbol symbol) : held_(std::move(symbol)) {}
  Operand(Dim size) : held_(std::move(size)) {}
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number number) : held_(static_cast<double>(number)) {}

  const Symbol* symbol() const { return std::get_if<Symbol>(&held_); }
  Symbol Like(const Symbol& other) const;

 private:
  std::variant<Symbol, Dim, double> held_;
};

// At least one of `a` and `b` is a symbol.
Symbol Combine(Function function, const Symbol::Operand& a, const Symbol::Operand& b);
inline Symbol Less(const Symbol::Operand& a, const Symbol::Operand& b) {
  return Combine(Function::kLess, a, b);
}
inline Symbol AtMost(const Symbol::Operand& a, const Symbol::Operand& b) {
  return Combine(Function::kLessOrEqual, a, b);
}
inline Symbol Equal(const Symbol::Operand& a, const Symbol::Operand& b) {
  return Combine(Function::kEqual, a, b);
}
// Of booleans, these two are "and" and "or".
inline Symbol Min(const Symbol::Operand& a, const Symbol::Operand& b) {
  return Combine(Function::kMin, a, b);
}
inline Symbol Max(const Symbol::Operand& a, const Symbol::Operand& b) {
  return Combine(Function::kMax, a, b);
}
// Of floats. Unlike a / b, it never multiplies by a reciprocal, which may fall just short of a
// whole number.
Symbol Quotient(const Symbol::Operand& a, const Symbol::Operand& b);
// With the sign of the divisor.
Symbol Modulo(const Symbol& a, const Symbol::Operand& b);
Symbol Where(const Symbol& condition, const Symbol::Operand& a, const Symbol::Operand& b);

// There is at least one part.
Symbol Joined(const std::vector<Symbol>& parts, int32_t axis);
// Along a new axis.
Symbol Stacked(std::vector<Symbol> parts, int32_t axis);
// NumPy's matmul. One constant matrix becomes weights.
Symbol Product(const Symbol& a, const Symbol& b);
Symbol Layer(const Op& op, const std::vector<Symbol>& operands);

// The node's input, which must be there.
inline Symbol Input(const SourceNode& node, size_t index) { return {node, node.input(index)}; }
Result<std::vector<Tensor>> ResultsOf(const std::vector<Symbol>& symbols);

}  // namespace tare::importing

#endif  // TARE_MODELS_IMPORTING_SYMBOL_H_
