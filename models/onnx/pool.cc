#include <algorithm>
#include <array>
#include <string>

#include "models/onnx/operators.h"
#include "models/onnx/window.h"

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
  if (node.attributes.Flag("count_overhang"))
    return EmitFromNhwc(node, AveragePool{window, true}, {x});
  const bool count_padding = node.attributes.Flag("count_include_pad");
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

// A window with three axes is one within each slice, and then one across them.
template <Result<Tensor> (*kImport)(OnnxNode&)>
Result<Tensor> ImportPool(OnnxNode& node) {
  const Symbol x = node.In(0);
  if (x.rank() != 5) return kImport(node);
  const Sizes dilations = node.attributes.Find<Sizes>("dilations").value_or(Sizes(3, 1));
  if (dilations != Sizes(3, 1) && node.attributes.Flag("ceil_mode") &&
      node.attributes.Flag("count_include_pad")) {
    return Unsupported(
        "it is dilated, with ceil_mode and count_include_pad, and runtimes differ on that");
  }
  const auto pool = [&](const Symbol& images, int32_t first, int32_t count) {
    return images.Then([&](const Tensor& input) -> Result<Tensor> {
      TARE_ASSIGN_OR_RETURN(OnnxNode part, OverAxes(node, input, first, count));
      return kImport(part);
    });
  };
  const Symbol slices = pool(x.Moved(1, 2).Reshaped({-1, x.size(1), x.size(3), x.size(4)}), 1, 2);
  const Symbol lines =
      slices.Reshaped({x.size(0), x.size(2), x.size(1), -1}).Transposed({0, 3, 2, 1});
  const Symbol y = pool(lines.Reshaped({-1, x.size(1), x.size(2)}), 0, 1);
  for (const char* name : {"count_include_pad", "storage_order"}) node.attributes.Ignore(name);
  return y.Reshaped({x.size(0), slices.size(2), slices.size(3), x.size(1), y.size(2)})
      .Transposed({0, 3, 4, 1, 2})
      .result();
}

Result<Tensor> ImportLpPool(OnnxNode& node) {
  node.stays_float = true;
  const auto power = static_cast<float>(node.attributes.Int("p", 2));
  const Expression x;
  TARE_ASSIGN_OR_RETURN(
      node.inputs[0],
      node.In(0).Map(Apply(Function::kPow, Apply(Function::kAbs, x), power)).result());
  // So that every mean is of a whole window, even one that ceil_mode adds.
  node.attributes.Set("count_overhang", int64_t{1});
  const Dim count =
      ElementCount(ToShape(node.attributes.Find<Sizes>("kernel_shape").value_or(Sizes())));
  const Symbol means(node, ImportPool<ImportAveragePool>(node));
  node.attributes.Ignore("count_overhang");
  return means.Map(Apply(Function::kPow, x * static_cast<float>(count.factor()), 1 / power))
      .result();
}

Result<Tensor> ImportMaxUnpool(OnnxNode& node) {
  const Tensor& x = node.input(0);
  const size_t count = std::max(x.rank() - 2, 0);
  TARE_ASSIGN_OR_RETURN(const Sizes kernel, ReadList(node, "kernel_shape", count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes strides, ReadList(node, "strides", count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes pads, ReadList(node, "pads", 2 * count, 0));
  Shape shape = x.shape;
  for (size_t i = 0; i < count; ++i)
    shape[2 + i] =
        (shape[2 + i] * strides[i]) + (kernel[i] - strides[i] - pads[i] - pads[count + i]);
  TARE_ASSIGN_OR_RETURN(const Shape stated, node.Has(2) ? node.Dims(2) : shape);
  if (stated != shape)
    return Unsupported(
        "its output_shape is not the one that its window gives, and runtimes differ on that");
  return Layer(Scatter{}, {node.In(1).Reshaped({-1}), Symbol::Zeros(node, {ElementCount(shape)}),
                           node.In(0).Reshaped({-1})})
      .Reshaped(shape)
      .result();
}

constexpr auto kPoolOperators = std::to_array<Operator>({
    {"AveragePool", ImportPool<ImportAveragePool>},
    {"LpPool", ImportLpPool},
    {"MaxPool", ImportPool<ImportMaxPool>},
    {"MaxUnpool", ImportMaxUnpool, Variable::kFirstTwo},
});

}  // namespace

std::span<const Operator> PoolOperators() { return kPoolOperators; }

}  // namespace tare::importing::from_onnx
