#ifndef TARE_SDK_OPS_RESIZE_H_
#define TARE_SDK_OPS_RESIZE_H_

#include <cmath>
#include <functional>
#include <string_view>
#include <tuple>
#include <vector>

#include "sdk/arith/element_type.h"
#include "sdk/arith/sampling.h"
#include "sdk/ops/shape_rules.h"
#include "sdk/ops/traits.h"

namespace tare {

// Gives an NHWC tensor another height and width.
template <typename Size>
struct BasicImageResize {
  Size height = 1;
  Size width = 1;
  ResizeAxis rows;
  ResizeAxis columns;

  void SetOutput(const BasicShape<Size>& output, ElementType /*type*/) {
    if (output.size() != 4) return;
    height = output[1];
    width = output[2];
  }
  std::vector<Size*> StatedSizes() { return {&height, &width}; }

  Result<BasicShape<Size>> OutputShape(InputShapes<Size> inputs) const {
    TARE_RETURN_IF_ERROR(ExpectImage(inputs[0]));
    BasicShape<Size> output = {inputs[0][0], height, width, inputs[0][3]};
    if (height.factor() < 1 || width.factor() < 1)
      return Misfit({"its output would be ", output, ", which is empty"});
    return output;
  }

  Status Check() const {
    const auto is_valid = [](float scale) {
      return scale == 0 || (scale > 0 && std::isnormal(scale));
    };
    return Demand(is_valid(rows.scale) && is_valid(columns.scale),
                  "its scale is neither 0 nor a positive number");
  }
};

template <typename Size>
struct BasicResizeNearest : BasicImageResize<Size> {
  static constexpr std::string_view kName = "resize_nearest";
  static constexpr OpTraits kTraits = {
      .takes = DataTypes::kAny,
      .pattern = Pattern::kPicks,
      .layout = Layout::kImage,
      .quant_rule = QuantRule::kSharedGrid,
      .computes = false,
  };

  NearestRule rule = NearestRule::kDown;

  static auto Fields(auto& op) {
    return std::make_tuple(std::tie(op.rows, op.columns), std::ref(op.rule));
  }
};

// From the four nearest pixels, also when it shrinks.
template <typename Size>
struct BasicResizeBilinear : BasicImageResize<Size> {
  static constexpr std::string_view kName = "resize_bilinear";
  static constexpr OpTraits kTraits = {
      .layout = Layout::kImage,
      .quant_rule = QuantRule::kOwnGrid,
      .scale_rule = ScaleRule::kMean,
  };

  static auto Fields(auto& op) { return std::make_tuple(std::tie(op.rows, op.columns)); }
};

using ImageResize = BasicImageResize<Dim>;
using ResizeNearest = BasicResizeNearest<Dim>;
using ResizeBilinear = BasicResizeBilinear<Dim>;

}  // namespace tare

#endif  // TARE_SDK_OPS_RESIZE_H_
