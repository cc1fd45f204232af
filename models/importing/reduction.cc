#include "models/importing/reduction.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>

#include "models/importing/elementwise.h"
#include "models/importing/movement.h"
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

}  // namespace

Result<Tensor> EmitReduction(const SourceNode& node, Reduction reduction, const Tensor& x,
                             const std::vector<int32_t>& axes, bool keep_dims) {
  if (axes.empty()) return x;
  const Mean mean{axes, keep_dims};
  if (reduction == Reduction::kMean) return node.Emit(mean, {x});
  const Shape reduced = Permuted(x.shape, axes);
  if (!Evaluate(reduced)) return node.NeedsSizes("what it reduces", reduced);
  if (reduction == Reduction::kSum) {
    TARE_ASSIGN_OR_RETURN(const Tensor y, node.Emit(mean, {x}));
    return EmitScaled(node, y, static_cast<float>(ElementCount(reduced).factor()));
  }
  TARE_ASSIGN_OR_RETURN(const Shape shape, InferShape(mean, {&x.shape, 1}));
  TARE_ASSIGN_OR_RETURN(const Tensor y, EmitMax(node, x, axes));
  return node.EmitReshape(y, shape);
}

Result<Tensor> EmitArgMax(const SourceNode& node, int64_t stated_axis, bool keep_dims, bool last,
                          SourceType type) {
  TARE_ASSIGN_OR_RETURN(const int32_t axis, ResolveAxis(stated_axis, node.input(0).rank()));
  TARE_ASSIGN_OR_RETURN(Tensor y, node.Emit(ArgMax{axis, last}, {node.input(0)}));
  y.type = type;
  y.holds_positions = true;
  return keep_dims ? y : EmitSqueeze(node, y, {axis});
}

}  // namespace tare::importing
