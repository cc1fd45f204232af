#include "models/importing/reduction.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "models/importing/activation.h"
#include "models/importing/constant.h"
#include "models/importing/elementwise.h"
#include "models/importing/movement.h"
#include "models/importing/sizes.h"
#include "models/importing/weighted.h"
#include "models/importing/window.h"
#include "models/passes/permutation.h"

namespace tare::importing {
namespace {

// A max pool over the whole of an NHWC view of `x`.
Result<Tensor> EmitMax(const SourceNode& node, const Tensor& x, const std::vector<int32_t>& axes) {
  Permutation order = IdentityPermutation(x.rank());
  const auto is_reduced = [&](int32_t axis) { return std::ranges::binary_search(axes, axis); };
  // The kept axes after axis 0 become the channels. For an NCHW image, that is the usual
  // Transpose to NHWC, which cancels against the layer before it.
  const int32_t leading = is_reduced(0) ? 0 : 1;
  std::stable_partition(order.begin() + leading, order.end(), is_reduced);
  TARE_ASSIGN_OR_RETURN(Tensor image, node.EmitTranspose(x, order));
  const std::span<const Dim> shape = image.shape;
  const std::span reduced = shape.subspan(leading, axes.size());
  const Shape view = {ElementCount(shape.first(leading)),
                      ElementCount(reduced.first(axes.size() - 1)), reduced.back(),
                      ElementCount(shape.subspan(leading + axes.size()))};
  const Sizes size = {view[1].factor(), view[2].factor()};
  if (std::ranges::min(size) < 1 || std::ranges::max(size) > kLargestWindowNumber) {
    return Unsupported(fmt::format(
        "it reduces {}, which is empty, or larger than a max pool's window", ToString(reduced)));
  }
  TARE_ASSIGN_OR_RETURN(image, node.EmitReshape(image, view));
  const Window2d window = {{static_cast<int32_t>(size[0])}, {static_cast<int32_t>(size[1])}};
  return node.Emit(MaxPool{window}, {image});
}

Expression Rounded() { return Apply(Function::kRound, Expression()); }

// A mean times its count can miss a whole number by a bit or two, and a cast would then lose 1.
Expression RoundedIfNearlyWhole() {
  const Expression miss = Rounded() - Expression();
  const Expression slack = Rounded() * 0x1p-21f;
  return Expression() + miss * Apply(Function::kLessOrEqual, miss * miss, slack * slack);
}

}  // namespace

Result<Tensor> EmitReduction(const SourceNode& node, Reduction reduction, const Tensor& x,
                             const std::vector<int32_t>& axes, bool keep_dims) {
  if (axes.empty()) return x;
  const Mean mean{axes, keep_dims};
  const Shape reduced = Permuted(x.shape, axes);
  if (reduction != Reduction::kMax) {
    TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(mean, {x}));
    const Dim count = ElementCount(reduced);
    if (reduction == Reduction::kSum && count != 1) {
      TARE_ASSIGN_OR_RETURN(y, EmitBinary(node, Function::kMultiply, y, ScalarOf(count)));
    }
    if (x.holds_integers()) {
      return EmitTable(node, reduction == Reduction::kSum ? Rounded() : formulas::Truncate(), y);
    }
    if (reduction != Reduction::kSum || !x.is_index) return y;
    return EmitTable(node, RoundedIfNearlyWhole(), y);
  }
  if (!Evaluate(reduced)) return node.NeedsSizes("what it reduces", reduced);
  TARE_ASSIGN_OR_RETURN(const Shape shape, InferShape(mean, {&x.shape, 1}));
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitMax(node, x, axes));
  return node.EmitReshape(y, shape);
}

Result<Tensor> EmitRunningSum(const SourceNode& node, const Tensor& x, int64_t stated_axis,
                              bool exclusive, bool reverse) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, x.rank()));
  TARE_ASSIGN_OR_RETURN(const Tensor from, EmitCount(node, x.shape[axis], /*trailing_axes=*/1));
  TARE_ASSIGN_OR_RETURN(const Tensor to, EmitCount(node, x.shape[axis]));
  TARE_ASSIGN_OR_RETURN(const Tensor counts,
                        EmitBinary(node, exclusive ? Function::kLess : Function::kLessOrEqual,
                                   reverse ? to : from, reverse ? from : to));
  const Permutation to_end = MoveToEnd(axis, x.rank());
  TARE_ASSIGN_OR_RETURN(Tensor y, node.EmitTranspose(x, to_end));
  TARE_ASSIGN_OR_RETURN(y, EmitMatMul(node, y, counts));
  // The product is exact, but is not counted on to be.
  if (x.holds_integers()) {
    TARE_ASSIGN_OR_RETURN(y, EmitTable(node, Rounded(), y));
  }
  return node.EmitTranspose(y, Inverse(to_end));
}

Result<Tensor> EmitArgMax(const SourceNode& node, int64_t stated_axis, bool keep_dims, bool last,
                          SourceType type) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, node.input(0).rank()));
  TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(ArgMax{axis, last}, {node.input(0)}));
  y.type = type;
  y.is_index = true;
  return keep_dims ? y : EmitSqueeze(node, y, {axis});
}

}  // namespace tare::importing
