#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "models/onnx/operators.h"
#include "models/onnx/resize_axes.h"
#include "models/onnx/window.h"

namespace tare::importing::from_onnx {
namespace {

// `round` turns the scaled size into a whole number.
Result<Scaled> Scale(const SourceNode& node, const Dim& input, float scale, float (*round)(float)) {
  constexpr float kLargestSize = 1 << 24;
  const float size = scale * static_cast<float>(input.factor());
  if (!(scale > 0 && size <= kLargestSize)) {
    return InvalidModel(fmt::format("it scales an axis of size {} by {}", input.ToString(), scale));
  }
  if (scale == std::floor(scale)) return Scaled{input * static_cast<int64_t>(scale)};
  if (!input.is_static()) {
    const float divisor = std::round(1 / scale);
    if (divisor > kLargestSize || 1 / divisor != scale)
      return node.NeedsSizes(fmt::format("scaling by {}", scale), {input});
    const auto whole = static_cast<int32_t>(divisor);
    return Scaled{DivideDown(input, whole), DivideExactly(input, whole) ? 0 : scale};
  }
  return Scaled{static_cast<int64_t>(round(size)), size == round(size) ? 0 : scale};
}

// One for each of `inputs`, from the node's scales or sizes.
Result<std::vector<Scaled>> ReadTargets(OnnxNode& node, const Shape& inputs) {
  const std::string policy =
      node.attributes.Find<std::string>("keep_aspect_ratio_policy").value_or("stretch");
  const bool by_sizes = node.Has(3) && node.input(3).literal->size() > 0;
  const size_t index = by_sizes ? 3 : 2;
  if (!node.Has(index) || node.input(index).literal->size() != std::ssize(inputs)) {
    return InvalidModel(fmt::format("it needs {} scales, or as many sizes", inputs.size()));
  }
  std::vector<Scaled> targets;
  std::vector<float> scales;
  if (!by_sizes) {
    TARE_ASSIGN_OR_RETURN(scales, node.Floats(2));
  } else if (policy == "stretch") {
    TARE_ASSIGN_OR_RETURN(const Shape sizes, node.Dims(3));
    for (const Dim& size : sizes) targets.push_back({size});
  } else {
    TARE_ASSIGN_OR_RETURN(const Sizes sizes, node.Ints(3));
    if (!Evaluate(inputs)) return node.NeedsSizes("keeping the aspect ratio", inputs);
    for (size_t i = 0; i < sizes.size(); ++i) {
      scales.push_back(static_cast<float>(sizes[i]) / static_cast<float>(inputs[i].factor()));
    }
    std::ranges::fill(scales,
                      policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
  }
  for (size_t i = 0; i < scales.size(); ++i) {
    TARE_ASSIGN_OR_RETURN(targets.emplace_back(),
                          Scale(node, inputs[i], scales[i], by_sizes ? roundf : floorf));
  }
  return targets;
}

// One for each axis of the input.
Result<std::vector<Scaled>> ReadAllTargets(OnnxNode& node) {
  const Tensor& x = node.input(0);
  Sizes axes;
  std::vector<Scaled> all;
  for (const Dim& dim : x.shape) {
    axes.push_back(std::ssize(all));
    all.push_back({dim});
  }
  axes = node.attributes.Find<Sizes>("axes").value_or(axes);
  Shape inputs;
  for (int64_t& axis : axes) {
    TARE_ASSIGN_OR_RETURN(axis, ResolveAxis(axis, x.rank()));
    inputs.push_back(x.shape[axis]);
  }
  TARE_ASSIGN_OR_RETURN(const std::vector<Scaled> stated, ReadTargets(node, inputs));
  for (size_t i = 0; i < axes.size(); ++i) all[axes[i]] = stated[i];
  return all;
}

Result<Op> MakeOp(OnnxNode& node, const Scaled& height, const Scaled& width) {
  Attributes& attributes = node.attributes;
  const std::string mode =
      attributes.Find<std::string>("coordinate_transformation_mode").value_or("half_pixel");
  const std::string rule =
      attributes.Find<std::string>("nearest_mode").value_or("round_prefer_floor");
  ImageResize resize{height.size, width.size};
  TARE_ASSIGN_OR_RETURN(resize.rows, SamplingOf(mode, height));
  TARE_ASSIGN_OR_RETURN(resize.columns, SamplingOf(mode, width));
  const bool blends = attributes.Find<std::string>("mode") == "linear";
  if (mode == "tf_half_pixel_for_nn") {
    // It is half a pixel past half_pixel.
    if (blends || rule != "floor")
      return Unsupported(mode + " is supported only with nearest_mode=floor");
    return ResizeNearest{resize, NearestRule::kHalfUp};
  }
  if (blends) return ResizeBilinear{resize};
  if (rule == "floor" || rule == "simple") return ResizeNearest{resize, NearestRule::kDown};
  if (rule == "ceil") return ResizeNearest{resize, NearestRule::kUp};
  return ResizeNearest{resize,
                       rule == "round_prefer_ceil" ? NearestRule::kHalfUp : NearestRule::kHalfDown};
}

Result<Tensor> ImportResize(OnnxNode& node) {
  // Only some modes read these.
  for (const char* name :
       {"antialias", "cubic_coeff_a", "exclude_outside", "extrapolation_value"}) {
    node.attributes.Ignore(name);
  }
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const std::vector<Scaled> targets, ReadAllTargets(node));
  const auto stays = [&](int32_t axis) {
    return targets[axis].size == x.shape[axis] && targets[axis].scale == 0;
  };
  bool shrinks = false;
  // A layer can state only sizes that some tensor has.
  bool is_known = true;
  for (int32_t axis = 0; axis < x.rank(); ++axis) {
    shrinks = shrinks || Shrinks(x.shape[axis], targets[axis]);
    is_known = is_known && node.target->Knows(targets[axis].size);
  }
  if (!is_known || node.attributes.Text("mode", "") == "cubic" ||
      node.attributes.Flag("antialias") ||
      node.attributes.Text("coordinate_transformation_mode", "") == "tf_crop_and_resize" ||
      (shrinks && node.attributes.Text("nearest_mode", "") == "simple")) {
    return ResizeEachAxis(node, targets);
  }
  if (x.rank() == 4 && stays(0) && stays(3) && !stays(1)) {
    TARE_ASSIGN_OR_RETURN(const Op op, MakeOp(node, targets[1], targets[2]));
    return node.Emit(op, {x});
  }
  if ((x.rank() != 3 && x.rank() != 4) || !stays(0) || !stays(1))
    return ResizeEachAxis(node, targets);
  TARE_ASSIGN_OR_RETURN(const Op op,
                        MakeOp(node, x.rank() == 4 ? targets[2] : Scaled{}, targets.back()));
  TARE_ASSIGN_OR_RETURN(const Tensor image, ToNhwc(node));
  return EmitFromNhwc(node, op, {image});
}

constexpr auto kResizeOperators = std::to_array<Operator>({{"Resize", ImportResize}});

}  // namespace

std::span<const Operator> ResizeOperators() { return kResizeOperators; }

}  // namespace tare::importing::from_onnx
