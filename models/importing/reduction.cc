#include "models/importing/reduction.h"

#include "models/importing/activation.h"
#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/movement.h"
#include "models/importing/symbol.h"
#include "models/passes/permutation.h"

namespace tare::importing {
namespace {

// By logarithms, since no layer multiplies along an axis.
Symbol ProductAlongNamed(const Symbol& x, int32_t axis) {
  const Symbol is_zero = Equal(x, 0);
  const Symbol logs =
      Where(is_zero, 1, x).Map(Apply(Function::kLog, Apply(Function::kAbs, Expression())));
  const Symbol sign = 1 - (Modulo(Less(x, 0).Integers().Sum({axis}), 2) * 2);
  return Where(is_zero.Reduced(Statistic::kMax, {axis}), 0,
               logs.Sum({axis}).Map(Function::kExp) * sign.Floats());
}

Symbol ProductAlong(Symbol x, int32_t axis) {
  if (!x.size(axis).is_static()) {
    if (x.type() == ElementType::kFloat32) return ProductAlongNamed(x, axis);
    return {x.node(), x.node().NeedsSizes("a product of integers", {x.size(axis)})};
  }
  if (x.size(axis) == 0) {
    Shape shape = x.shape();
    shape[axis] = 1;
    return Symbol::Operand(1).Like(x).Expanded(shape);
  }
  for (int64_t size = x.size(axis).factor(); size > 1; size -= size / 2) {
    const Symbol pairs = x.Sliced(axis, 0, size / 2) * x.Sliced(axis, size - (size / 2));
    x = size % 2 == 0 ? pairs : Joined({pairs, x.Sliced(axis, size / 2, (size / 2) + 1)}, axis);
  }
  return x;
}

Result<Tensor> EmitProduct(SourceNode node, const Tensor& x, const Reduction& over) {
  node.stays_float = true;
  Symbol y(node, x);
  for (const int32_t axis : over.axes) y = ProductAlong(y, axis);
  if (over.keep_dims) return y.result();
  return y
      .Then([&](const Tensor& kept) {
        return EmitSqueeze(node, kept, {over.axes.begin(), over.axes.end()});
      })
      .result();
}

}  // namespace

Result<Tensor> EmitReduction(const SourceNode& node, Statistic statistic, const Tensor& x,
                             const std::vector<int32_t>& axes, bool keep_dims) {
  if (axes.empty()) return x;
  // As a reshape, it does not hide what gave the entries, such as the sigmoid of a probability.
  if (!x.holds_integers() && ElementCount(Permuted(x.shape, axes)) == 1)
    return keep_dims ? x : EmitSqueeze(node, x, {axes.begin(), axes.end()});
  const Reduction over{axes, keep_dims};
  if (statistic == Statistic::kProduct) return EmitProduct(node, x, over);
  if (statistic == Statistic::kMax) return node.Emit(Reduce{over, ReduceFunction::kMax}, {x});
  if (statistic == Statistic::kMin) return node.Emit(Reduce{over, ReduceFunction::kMin}, {x});
  if (statistic == Statistic::kSum) return node.Emit(Reduce{over, ReduceFunction::kSum}, {x});
  if (!x.holds_integers()) return node.Emit(Mean{over}, {x});
  TARE_ASSIGN_OR_RETURN(const Tensor wide, EmitCast(node, x, ElementType::kInt64));
  TARE_ASSIGN_OR_RETURN(const Tensor sum, node.Emit(Reduce{over, ReduceFunction::kSum}, {wide}));
  return EmitBinary(node, Function::kDivide, sum, ScalarOf(ElementCount(Permuted(x.shape, axes))));
}

Result<Tensor> EmitScan(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                        bool exclusive, bool reverse) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, x.rank()));
  return node.Emit(Scan{axis, exclusive, reverse}, {x});
}

Result<Tensor> EmitArgExtreme(const SourceNode& node, Statistic extreme, int64_t stated_axis,
                              bool keep_dims, bool last) {
  Symbol x = Input(node, 0);
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, x.rank()));
  // Unlike a negation, this reverses the order of all integers.
  if (extreme == Statistic::kMin) x = node.input(0).holds_integers() ? -1 - x.Integers() : x * -1;
  const Symbol y = Layer(ArgMax{axis, last}, {x});
  return (keep_dims ? y : y.Entry(axis, 0)).result();
}

Result<Tensor> EmitLogSoftmax(SourceNode node, const Tensor& x) {
  node.stays_float = true;
  const Symbol scores(node, x);
  const Symbol lowered = scores - scores.Reduced(Statistic::kMax, {-1});
  // The largest score's 1 is kept out of the sum, where it would round small terms away.
  const Expression is_largest = IsZero(Expression());
  const Symbol others = lowered.Map(Apply(Function::kExp, Expression()) - is_largest).Sum({-1});
  return (lowered - (others + (lowered.Map(is_largest).Sum({-1}) - 1)).Map(formulas::Log1p()))
      .result();
}

}  // namespace tare::importing
