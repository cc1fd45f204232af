#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "models/importing/elementwise.h"
#include "models/importing/reduction.h"
#include "models/onnx/operators.h"
#include "models/onnx/window.h"
#include "models/passes/permutation.h"

namespace tare::importing::from_onnx {
namespace {

// ceil_mode adds a last window that overhangs the padding, provided that it
// starts before the input's end. More padding has the same effect.
Status PadForCeilMode(const SourceNode& node, const Dim& input, WindowAxis& axis) {
  if (axis.stride == 1) return {};
  if (!input.is_static()) {
    if (axis.pad_after + axis.stride > axis.Extent()) return node.NeedsSizes("ceil_mode", {input});
    axis.pad_after += axis.stride - 1;
    return {};
  }
  const int64_t end = input.factor() + axis.pad_before;
  const int64_t next_start = axis.OutputSize(input.factor()) * axis.stride;
  const int64_t overhang = next_start + axis.Extent() - (end + axis.pad_after);
  if (next_start < end && overhang < axis.stride) axis.pad_after += static_cast<int32_t>(overhang);
  return {};
}

Result<Window2d> WithCeilMode(OnnxNode& node, const Tensor& nhwc, Window2d window) {
  const std::string mode = node.attributes.Find<std::string>("auto_pad").value_or("");
  if (node.attributes.Int("ceil_mode", 0) == 0 || mode.starts_with("SAME")) return window;
  TARE_RETURN_IF_ERROR(PadForCeilMode(node, nhwc.shape[1], window.height));
  TARE_RETURN_IF_ERROR(PadForCeilMode(node, nhwc.shape[2], window.width));
  return window;
}

Result<Window2d> ReadPoolWindow(OnnxNode& node) {
  return ReadWindow(node, node.attributes.Find<Sizes>("kernel_shape").value_or(Sizes{}));
}

Result<Tensor> ImportMaxPool(OnnxNode& node) {
  node.attributes.Ignore("storage_order");
  TARE_ASSIGN_OR_RETURN(const Window2d stated, ReadPoolWindow(node));
  TARE_ASSIGN_OR_RETURN(const Tensor x, ToNhwc(node));
  TARE_ASSIGN_OR_RETURN(const Window2d window, WithCeilMode(node, x, stated));
  return EmitFromNhwc(node, MaxPool{window}, {x});
}

Result<Tensor> ImportAveragePool(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const Window2d stated, ReadPoolWindow(node));
  TARE_ASSIGN_OR_RETURN(Tensor x, ToNhwc(node));
  TARE_ASSIGN_OR_RETURN(Window2d window, WithCeilMode(node, x, stated));
  const bool count_padding = node.attributes.Int("count_include_pad", 0) != 0;
  if (!count_padding || window == stated) {
    return EmitFromNhwc(node, AveragePool{window, count_padding}, {x});
  }
  // The stated padding counts and ceil_mode's does not, so the first becomes data.
  const Pad pad{{0, stated.height.pad_before, stated.width.pad_before, 0},
                {0, stated.height.pad_after, stated.width.pad_after, 0}};
  if (std::ranges::max(pad.before) > 0 || std::ranges::max(pad.after) > 0) {
    TARE_ASSIGN_OR_RETURN(x, node.Emit(pad, {x}));
  }
  window.height.pad_before = window.width.pad_before = 0;
  window.height.pad_after -= stated.height.pad_after;
  window.width.pad_after -= stated.width.pad_after;
  return EmitFromNhwc(node, AveragePool{window, false}, {x});
}

template <Statistic kReduction>
Result<Tensor> ImportGlobalPool(OnnxNode& node) {
  const Tensor& x = node.input(0);
  Permutation axes = IdentityPermutation(x.rank());
  std::erase_if(axes, [](int32_t axis) { return axis < 2; });
  return EmitReduction(node, kReduction, x, axes, /*keep_dims=*/true);
}

Result<Tensor> ReduceOver(OnnxNode& node, Statistic reduction, const Tensor& x,
                          int axes_input_since) {
  const bool keep_dims = node.attributes.Int("keepdims", 1) != 0;
  const bool empty_is_noop = node.attributes.Int("noop_with_empty_axes", 0) != 0;
  TARE_ASSIGN_OR_RETURN(const Sizes stated, node.Axes(axes_input_since));
  TARE_ASSIGN_OR_RETURN(std::vector<int32_t> axes, ResolveAxes(stated, x.rank()));
  if (axes.empty() && !empty_is_noop) axes = IdentityPermutation(x.rank());
  return EmitReduction(node, reduction, x, axes, keep_dims);
}

template <Statistic kReduction>
Result<Tensor> ImportReduction(OnnxNode& node) {
  return ReduceOver(node, kReduction, node.input(0), kReduction == Statistic::kSum ? 13 : 18);
}

Result<Tensor> ImportReduceL2(OnnxNode& node) {
  const Expression x;
  TARE_ASSIGN_OR_RETURN(const Tensor squares, EmitTable(node, x * x, node.input(0)));
  TARE_ASSIGN_OR_RETURN(const Tensor sums, ReduceOver(node, Statistic::kSum, squares, 18));
  return EmitTable(node, Apply(Function::kSqrt, x), sums);
}

Result<Tensor> ImportCumSum(OnnxNode& node) {
  TARE_ASSIGN_OR_RETURN(const int64_t axis, node.Int(1));
  return EmitScan(node, node.input(0), axis, node.attributes.Int("exclusive", 0) != 0,
                  node.attributes.Int("reverse", 0) != 0);
}

Result<Tensor> ImportArgMax(OnnxNode& node) {
  return EmitArgMax(node, node.attributes.Int("axis", 0), node.attributes.Int("keepdims", 1) != 0,
                    node.attributes.Int("select_last_index", 0) != 0);
}

constexpr auto kPoolOperators = std::to_array<Operator>({
    {"ArgMax", ImportArgMax},
    {"AveragePool", ImportAveragePool},
    {"CumSum", ImportCumSum},
    {"GlobalAveragePool", ImportGlobalPool<Statistic::kMean>},
    {"GlobalMaxPool", ImportGlobalPool<Statistic::kMax>},
    {"MaxPool", ImportMaxPool},
    {"ReduceL2", ImportReduceL2},
    {"ReduceMax", ImportReduction<Statistic::kMax>},
    {"ReduceMean", ImportReduction<Statistic::kMean>},
    {"ReduceMin", ImportReduction<Statistic::kMin>},
    {"ReduceSum", ImportReduction<Statistic::kSum>},
});

}  // namespace

std::span<const Operator> PoolOperators() { return kPoolOperators; }

}  // namespace tare::importing::from_onnx
