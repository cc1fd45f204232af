#include "models/onnx/window.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

namespace tare::onnx_import {
namespace {

// Keeps sums and products of a window's numbers within int32.
constexpr int64_t kLargest = 1 << 15;

Status CheckList(std::string_view name, const Sizes& list, size_t count, int64_t least) {
  const auto fits = [&](int64_t number) { return number >= least && number <= kLargest; };
  if (list.size() == count && std::ranges::all_of(list, fits)) return {};
  return InvalidModel(fmt::format("its {} {} must be {} numbers from {} to {}", name, list, count,
                                  least, kLargest));
}

Result<Sizes> ReadList(SourceNode& node, std::string_view name, size_t count, int64_t least) {
  Sizes list = node.attributes.Find<Sizes>(name).value_or(Sizes(count, least));
  TARE_RETURN_IF_ERROR(CheckList(name, list, count, least));
  return list;
}

// Pads so that the output has ceil(input / stride) places.
Status PadToSame(const SourceNode& node, const Dim& input, bool odd_goes_after, WindowAxis& axis) {
  if (axis.stride > 1 && axis.size > 1 && !input.is_static()) {
    return node.NeedsSizes("SAME padding with a stride", {input});
  }
  const int64_t last_step = ((input.factor() - 1) % axis.stride) + 1;
  const auto total = static_cast<int32_t>(std::max<int64_t>(axis.Extent() - last_step, 0));
  axis.pad_before = odd_goes_after ? total / 2 : total - (total / 2);
  axis.pad_after = total - axis.pad_before;
  return {};
}

}  // namespace

Result<Window2d> ReadWindow(SourceNode& node, const Sizes& kernel) {
  const Shape& input = node.input(0).shape;
  if (input.size() != 3 && input.size() != 4) {
    return Unsupported(
        fmt::format("its input is {}; only 1-D and 2-D windows are supported", ToString(input)));
  }
  const size_t count = input.size() - 2;
  TARE_RETURN_IF_ERROR(CheckList("kernel_shape", kernel, count, 1));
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
    } else if (mode != "VALID") {
      TARE_RETURN_IF_ERROR(PadToSame(node, input[2 + i], mode == "SAME_UPPER", axis));
    }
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
  if (node.input(0).rank() == 4) return node.EmitTranspose(y, {0, 3, 1, 2});
  TARE_ASSIGN_OR_RETURN(const Tensor row,
                        node.EmitReshape(y, {y.shape[0], y.shape[2], y.shape[3]}));
  return node.EmitTranspose(row, {0, 2, 1});
}

}  // namespace tare::onnx_import
