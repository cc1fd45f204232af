#include "models/onnx/squeeze.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>

namespace tare::importing::from_onnx {

Result<Shape> FollowUnsureAxes(std::string_view op, OnnxNode node) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op) > 0;
  };
  if (op == "Squeeze" && !node.Has(1) && !node.attributes.Find<Sizes>("axes")) {
    Shape named = node.input(0).shape;
    std::erase_if(named, [](const Dim& dim) { return dim.is_static(); });
    return named;
  }
  const auto unsure = std::ranges::find_if(
      node.inputs, [](const auto& input) { return input && !input->unsure_axes.empty(); });
  if (unsure == node.inputs.end()) return Shape();
  const Tensor& x = unsure->value();
  const Status depends =
      node.NeedsSizes("counting axes after a Squeeze without axes", x.unsure_axes);
  // A 0 copies the size of the axis at its own position.
  if (const auto shape = op == "Reshape" ? node.Dims(1) : Shape();
      shape.ok() && std::ranges::count(*shape, 0) > 0) {
    return depends;
  }
  // These state a rank, or take only one.
  if (is_one_of({"AveragePool", "Conv", "ConvTranspose", "Gemm", "MaxPool", "Reshape", "Resize",
                 "Size"})) {
    return Shape();
  }

  Sizes axes = node.attributes.Find<Sizes>("axes").value_or(Sizes());
  if (const auto given = op.starts_with("Reduce") || op == "Unsqueeze" ? node.Ints(1) : Sizes();
      given.ok() && !given->empty()) {
    axes = *given;
  }
  if (is_one_of({"LayerNormalization", "RMSNormalization"}) ||
      (op == "Softmax" && node.opset >= 13))
    axes = {-1};
  if (const std::optional<int64_t> axis = node.attributes.Find<int64_t>("axis")) axes = {*axis};
  if (axes.empty()) {
    const bool counts_axes =
        op.starts_with("Reduce") || op.starts_with("Gather") || op.starts_with("Global") ||
        is_one_of({"ArgMax", "BatchNormalization", "CumSum", "Flatten", "Shape", "Slice", "Softmax",
                   "Split", "Squeeze", "Transpose"});
    if (counts_axes) return depends;
    return x.unsure_axes;
  }
  const auto [first, last] = std::ranges::minmax(axes);
  // Without the named axis, there would be no such axis.
  if (last == x.rank() - 1 && op != "Unsqueeze") return Shape();
  // Axes that are counted from the end are the same in both cases, as far as the named one.
  if (last < 0 && first >= -x.rank() && Evaluate(std::span(x.shape).last(-first)))
    return x.unsure_axes;
  return depends;
}

}  // namespace tare::importing::from_onnx
