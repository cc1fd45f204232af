#include "models/onnx/window.h"

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

#include "models/importing/window.h"

namespace tare::importing::from_onnx {

Result<Sizes> ReadList(OnnxNode& node, std::string_view name, size_t count, int64_t least) {
  Sizes list = node.attributes.Find<Sizes>(name).value_or(Sizes(count, least));
  TARE_RETURN_IF_ERROR(CheckWindowNumbers(name, list, count, least));
  return list;
}

Result<Window2d> ReadStatedWindow(OnnxNode& node, const Sizes& kernel) {
  const Shape& input = node.input(0).shape;
  if (input.size() != 3 && input.size() != 4) {
    return Unsupported(fmt::format("its input is {}; a window with that many axes is not supported",
                                   ToString(input)));
  }
  const size_t count = input.size() - 2;
  TARE_RETURN_IF_ERROR(CheckWindowNumbers("kernel_shape", kernel, count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes strides, ReadList(node, "strides", count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes dilations, ReadList(node, "dilations", count, 1));
  TARE_ASSIGN_OR_RETURN(const Sizes pads, ReadList(node, "pads", 2 * count, 0));
  const std::string mode = node.attributes.Find<std::string>("auto_pad").value_or("NOTSET");
  Window2d window;
  for (size_t i = 0; i < count; ++i) {
    WindowAxis& axis = i + 1 == count ? window.width : window.height;
    axis = {static_cast<int32_t>(kernel[i]), static_cast<int32_t>(strides[i]),
            static_cast<int32_t>(dilations[i])};
    if (mode == "NOTSET") {
      axis.pad_before = static_cast<int32_t>(pads[i]);
      axis.pad_after = static_cast<int32_t>(pads[count + i]);
    }
  }
  return window;
}

Result<Window2d> ReadWindow(OnnxNode& node, const Sizes& kernel) {
  TARE_ASSIGN_OR_RETURN(Window2d window, ReadStatedWindow(node, kernel));
  const std::string mode = node.attributes.Find<std::string>("auto_pad").value_or("");
  for (size_t i = 0; mode.starts_with("SAME") && i < kernel.size(); ++i) {
    TARE_RETURN_IF_ERROR(PadToSame(node, node.input(0).shape[2 + i], mode == "SAME_UPPER",
                                   i + 1 == kernel.size() ? window.width : window.height));
  }
  return window;
}

Result<Tensor> ToNhwc(const SourceNode& node) {
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(Tensor moved, node.EmitTranspose(x, MoveToEnd(1, x.rank())));
  if (x.rank() == 4) return moved;
  return node.EmitReshape(moved, {x.shape[0], 1, x.shape[2], x.shape[1]});
}

Result<Tensor> EmitFromNhwc(const SourceNode& node, Op op, const std::vector<Tensor>& operands) {
  TARE_ASSIGN_OR_RETURN(const Tensor y, node.Emit(std::move(op), operands));
  return FromNhwc(node, y);
}

Result<Tensor> FromNhwc(const SourceNode& node, const Tensor& y) {
  if (node.input(0).rank() == 4) return node.EmitTranspose(y, {0, 3, 1, 2});
  TARE_ASSIGN_OR_RETURN(const Tensor row,
                        node.EmitReshape(y, {y.shape[0], y.shape[2], y.shape[3]}));
  return node.EmitTranspose(row, {0, 2, 1});
}

Result<OnnxNode> OverAxes(OnnxNode& node, const Tensor& x, int32_t first, int32_t count) {
  OnnxNode part = node;
  part.inputs = {x};
  for (const std::string name : {"kernel_shape", "strides", "dilations", "pads"}) {
    const bool has_pairs = name == "pads";
    TARE_ASSIGN_OR_RETURN(const Sizes all,
                          ReadList(node, name, has_pairs ? 6 : 3, has_pairs ? 0 : 1));
    Sizes kept(all.begin() + first, all.begin() + first + count);
    if (has_pairs)
      kept.insert(kept.end(), all.begin() + 3 + first, all.begin() + 3 + first + count);
    part.attributes.Set(name, std::move(kept));
  }
  return part;
}

}  // namespace tare::importing::from_onnx
