#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "models/onnx/interpolation.h"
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
  if (rule == "floor" || rule == "simple") return ResizeNearest{resize, NearestRule::kDown};
  if (rule == "ceil") return ResizeNearest{resize, NearestRule::kUp};
  return ResizeNearest{resize,
                       rule == "round_prefer_ceil" ? NearestRule::kHalfUp : NearestRule::kHalfDown};
}

// Where each output along an axis lies in the input. `scale` is that of the axis.
Result<Tensor> FindPlaces(OnnxNode& node, int32_t axis, const Scaled& target, const Symbol& scale) {
  const std::string mode = node.attributes.Text("coordinate_transformation_mode", "half_pixel");
  const Dim size = node.input(0).shape[axis];
  const Symbol steps = Symbol::Count(node, target.size).Floats();
  const auto over = [](const Symbol& a, const Symbol::Operand& b) {
    return Layer(Pairwise{{}, Function::kDivide}, {a, b.Like(a)});
  };
  if (mode == "tf_crop_and_resize") {
    if (!node.Has(1)) return InvalidModel("it lacks its region");
    const Sizes axes = node.attributes.Find<Sizes>("axes").value_or(Sizes());
    const auto is_own = [&](int64_t each) {
      return each == axis || each + node.input(0).rank() == axis;
    };
    const Symbol ends =
        node.In(1).Reshaped({2, -1}).Entry(
            1, axes.empty() ? axis : std::ranges::find_if(axes, is_own) - axes.begin()) *
        (size - 1);
    const Symbol fractions = target.size == 1 ? steps + 0.5 : over(steps, target.size - 1);
    return (ends.Entry(0, 0) + (fractions * (ends.Entry(0, 1) - ends.Entry(0, 0)))).result();
  }
  TARE_ASSIGN_OR_RETURN(const ResizeAxis sampling, SamplingOf(mode, target));
  if (sampling.coordinates == Coordinates::kAlignCorners)
    return over(steps * (size - 1), Max(Symbol::Operand(target.size - 1).Like(steps), 1)).result();
  if (sampling.coordinates == Coordinates::kAsymmetric) return over(steps, scale).result();
  const Symbol centred = over(steps + 0.5, scale) - (mode == "tf_half_pixel_for_nn" ? 0 : 0.5);
  if (sampling.coordinates == Coordinates::kHalfPixel) return centred.result();
  return (centred + ((size - (target.size / scale)) * 0.5)).result();
}

Symbol TakeNearest(OnnxNode& node, const Symbol& x, const Symbol& places, bool shrinks) {
  const std::string rule = node.attributes.Text("nearest_mode", "round_prefer_floor");
  // Before opset 11, only shrinking rounded up.
  const bool rounds_up =
      rule == "ceil" || rule == "round_prefer_floor" || (rule == "simple" && shrinks);
  const Symbol moved = rule.starts_with("round") ? places + (rounds_up ? -0.5 : 0.5) : places;
  return x.Gathered(
      -1, Min(Max(moved.Map(rounds_up ? Function::kCeil : Function::kFloor).Integers(), 0),
              x.size(-1) - 1));
}

// By a matrix of weights, which the model computes if the sizes are named.
Symbol Blend(OnnxNode& node, const Symbol& x, const Symbol& places, const Symbol& scale) {
  const bool is_cubic = node.attributes.Text("mode", "") == "cubic";
  const Symbol squeeze =
      node.attributes.Flag("antialias") ? Min(scale, 1) : Symbol::Operand(1).Like(x);
  const auto weigh = [&](const Symbol& sources) {
    return ((sources - places) * squeeze)
        .Map(is_cubic ? CubicWeight(node.attributes.Float("cubic_coeff_a", -0.75f))
                      : LinearWeight());
  };
  const Dim size = x.size(-1);
  const Symbol sources = Symbol::Count(node, size, 1).Floats();
  Symbol weights = weigh(sources);
  if (!node.attributes.Flag("exclude_outside")) {
    // The first and the last entry stand for those beyond them. No kernel reaches further than
    // this.
    const Symbol beyond =
        Symbol::Count(node, node.attributes.Flag("antialias") ? size + size + 2 : 2, 1).Floats();
    weights = weights + Where(Equal(sources, 0), weigh(-1 - beyond).Sum({0}), 0) +
              Where(Equal(sources, size - 1), weigh(beyond + size).Sum({0}), 0);
  }
  Shape shape = x.shape();
  if (!shape.empty()) shape.back() = places.size(0);
  // Not as weights, which would be quantized and trained.
  const Symbol sums = weights.Sum({0});
  return Layer(MatMul{}, {x.Reshaped({-1, size}), weights / Where(Equal(sums, 0), 1, sums)})
      .Reshaped(shape);
}

// For all that the resizing layers cannot do.
Result<Tensor> ResizeEachAxis(OnnxNode& node, const std::vector<Scaled>& targets) {
  node.stays_float = true;
  const bool crops =
      node.attributes.Text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  const Sizes stated = node.attributes.Find<Sizes>("axes").value_or(Sizes());
  Symbol y = node.In(0);
  TARE_ASSIGN_OR_RETURN(const std::vector<int32_t> axes, ResolveAxes(stated, y.rank()));
  for (int32_t axis = 0; axis < std::ssize(targets); ++axis) {
    const Scaled& target = targets[axis];
    const Dim size = node.input(0).shape[axis];
    const bool is_cropped = crops && (axes.empty() || std::ranges::count(axes, axis) > 0);
    if (target.size == size && target.scale == 0 && !is_cropped) continue;
    const auto number = [&](const Symbol::Operand& each) {
      return each.Like(Symbol::Zeros(node, {}));
    };
    const Symbol scale = target.scale != 0 ? number(target.scale)
                                           : Layer(Pairwise{{}, Function::kDivide},
                                                   {number(target.size), number(size)});
    const Symbol places(node, FindPlaces(node, axis, target, scale));
    const Symbol x = y.Moved(axis, -1);
    y = node.attributes.Text("mode", "nearest") == "nearest"
            ? TakeNearest(node, x, places, target.size.factor() < size.factor())
            : Blend(node, x, places, scale);
    if (crops)
      y = Where(Min(AtMost(0, places), AtMost(places, size - 1)), y,
                node.attributes.Float("extrapolation_value", 0));
    y = y.Moved(-1, axis);
  }
  return y.result();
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
  for (int32_t axis = 0; axis < x.rank(); ++axis)
    shrinks = shrinks || targets[axis].size.factor() < x.shape[axis].factor();
  if (node.attributes.Text("mode", "") == "cubic" || node.attributes.Flag("antialias") ||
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
