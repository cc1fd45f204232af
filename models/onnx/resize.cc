#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "models/onnx/operators.h"
#include "models/onnx/window.h"

namespace tare::importing::from_onnx {
namespace {

// What becomes of one axis.
struct Scaled {
  Dim size;
  // 0 if it is the ratio of the sizes.
  float scale = 0;
};

// `round` turns the scaled size into a whole number.
Result<Scaled> Scale(const SourceNode& node, const Dim& input, float scale, float (*round)(float)) {
  constexpr float kLargestSize = 1 << 24;
  const float size = scale * static_cast<float>(input.factor());
  if (!(scale > 0 && size <= kLargestSize)) {
    return InvalidModel(fmt::format("it scales an axis of size {} by {}", input.ToString(), scale));
  }
  if (scale == std::floor(scale)) return Scaled{input * static_cast<int64_t>(scale)};
  if (!input.is_static()) return node.NeedsSizes(fmt::format("scaling by {}", scale), {input});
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

Result<ResizeAxis> SamplingOf(const std::string& mode, const Scaled& target) {
  if (mode == "align_corners" && target.scale != 0) {
    return Unsupported(fmt::format(
        "with align_corners, a scale of {} gives no whole size, and runtimes differ on that; "
        "export it with sizes",
        target.scale));
  }
  Coordinates coordinates = Coordinates::kHalfPixel;
  if (mode == "align_corners") coordinates = Coordinates::kAlignCorners;
  if (mode == "half_pixel_symmetric" && target.scale != 0)
    coordinates = Coordinates::kHalfPixelSymmetric;
  if (mode == "asymmetric" || (mode == "pytorch_half_pixel" && target.size == 1)) {
    coordinates = Coordinates::kAsymmetric;
  }
  return ResizeAxis{coordinates, target.scale};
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
  if (rule == "floor") return ResizeNearest{resize, NearestRule::kDown};
  if (rule == "ceil") return ResizeNearest{resize, NearestRule::kUp};
  return ResizeNearest{resize,
                       rule == "round_prefer_ceil" ? NearestRule::kHalfUp : NearestRule::kHalfDown};
}

Result<Tensor> ImportResize(OnnxNode& node) {
  // These concern only the modes that are refused.
  for (const char* name : {"cubic_coeff_a", "exclude_outside", "extrapolation_value"}) {
    node.attributes.Ignore(name);
  }
  const Tensor& x = node.input(0);
  TARE_ASSIGN_OR_RETURN(const std::vector<Scaled> targets, ReadAllTargets(node));
  const auto stays = [&](int32_t axis) {
    return targets[axis].size == x.shape[axis] && targets[axis].scale == 0;
  };
  if (x.rank() == 4 && stays(0) && stays(3) && !stays(1)) {
    TARE_ASSIGN_OR_RETURN(const Op op, MakeOp(node, targets[1], targets[2]));
    return node.Emit(op, {x});
  }
  if ((x.rank() != 3 && x.rank() != 4) || !stays(0) || !stays(1)) {
    return Unsupported(fmt::format(
        "it must keep the batch and the channels of a row or an image, but its input is {}",
        ToString(x.shape)));
  }
  TARE_ASSIGN_OR_RETURN(const Op op,
                        MakeOp(node, x.rank() == 4 ? targets[2] : Scaled{}, targets.back()));
  TARE_ASSIGN_OR_RETURN(const Tensor image, ToNhwc(node));
  return EmitFromNhwc(node, op, {image});
}

constexpr auto kResizeOperators = std::to_array<Operator>({{"Resize", ImportResize}});

}  // namespace

std::span<const Operator> ResizeOperators() { return kResizeOperators; }

}  // namespace tare::importing::from_onnx
