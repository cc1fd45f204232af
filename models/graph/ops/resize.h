#ifndef TARE_MODELS_GRAPH_OPS_RESIZE_H_
#define TARE_MODELS_GRAPH_OPS_RESIZE_H_

#include <string_view>

#include "models/graph/ops/rule.h"
#include "sdk/arith/sampling.h"

namespace tare {

// Gives an NHWC tensor another height and width.
struct ImageResize {
  Dim height;
  Dim width;
  ResizeAxis rows;
  ResizeAxis columns;
};

struct ResizeNearest : ImageResize {
  static constexpr std::string_view kName = "resize_nearest";
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  NearestRule rule = NearestRule::kDown;
};

// From the four nearest pixels, also when it shrinks.
struct ResizeBilinear : ImageResize {
  static constexpr std::string_view kName = "resize_bilinear";
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;
};

Result<Shape> InferShape(const ImageResize& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_RESIZE_H_
