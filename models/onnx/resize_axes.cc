#include "models/onnx/resize_axes.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/onnx/interpolation.h"

namespace tare::importing::from_onnx {
namespace {

// Where each output along an axis lies in the input. `scale` is that of the axis.
Result<Tensor> FindPlaces(OnnxNode& node, int32_t axis, const Scaled& target, const Symbol& scale) {
  const std::string mode = node.attributes.Text("coordinate_transformation_mode", "half_pixel");
  const Dim size = node.input(0).shape[axis];
  const Symbol steps = Symbol::Count(node, target.size).Floats();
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
    const Symbol fractions = target.size == 1 ? steps + 0.5 : Quotient(steps, target.size - 1);
    return (ends.Entry(0, 0) + (fractions * (ends.Entry(0, 1) - ends.Entry(0, 0)))).result();
  }
  TARE_ASSIGN_OR_RETURN(const ResizeAxis sampling, SamplingOf(mode, target));
  if (sampling.coordinates == Coordinates::kAlignCorners)
    return Quotient(steps * (size - 1), Max(Symbol::Operand(target.size - 1).Like(steps), 1))
        .result();
  if (sampling.coordinates == Coordinates::kAsymmetric) return Quotient(steps, scale).result();
  const Symbol centred = Quotient(steps + 0.5, scale) - (mode == "tf_half_pixel_for_nn" ? 0 : 0.5);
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

}  // namespace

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
    const Symbol scale =
        target.scale != 0 ? number(target.scale) : Quotient(number(target.size), number(size));
    const Symbol places(node, FindPlaces(node, axis, target, scale));
    const Symbol x = y.Moved(axis, -1);
    y = node.attributes.Text("mode", "nearest") == "nearest"
            ? TakeNearest(node, x, places, Shrinks(size, target))
            : Blend(node, x, places, scale);
    if (crops)
      y = Where(Min(AtMost(0, places), AtMost(places, size - 1)), y,
                node.attributes.Float("extrapolation_value", 0));
    y = y.Moved(-1, axis);
  }
  return y.result();
}

}  // namespace tare::importing::from_onnx
