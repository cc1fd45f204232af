#ifndef TARE_MODELS_GRAPH_OPS_MOVEMENT_H_
#define TARE_MODELS_GRAPH_OPS_MOVEMENT_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/graph/ops/rule.h"
#include "sdk/arith/sampling.h"

namespace tare {

// Joins tensors along an axis. Any may be a constant.
struct Concat {
  static constexpr std::string_view kName = "concat";
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  int32_t axis = 0;
};

// Surrounds a tensor with a constant, or with its own entries.
struct Pad {
  static constexpr std::string_view kName = "pad";
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  // One entry for each axis, none negative.
  std::vector<int32_t> before;
  std::vector<int32_t> after;
  // 0 unless the mode is kConstant.
  float value = 0.0f;
  PadMode mode = PadMode::kConstant;
};

struct Slice {
  static constexpr std::string_view kName = "slice";
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  // One entry for each axis.
  std::vector<SliceAxis> axes;
};

// The same elements in the same order, under another shape.
struct Reshape {
  static constexpr std::string_view kName = "reshape";
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  // Spelled out: no 0 or -1.
  Shape shape;
};

struct Transpose {
  static constexpr std::string_view kName = "transpose";
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  // Axis i of the output is axis permutation[i] of the input.
  std::vector<int32_t> permutation;
};

Result<Shape> InferShape(const Concat& op, InputShapes inputs);
Result<Shape> InferShape(const Pad& op, InputShapes inputs);
Result<Shape> InferShape(const Slice& op, InputShapes inputs);
Result<Shape> InferShape(const Reshape& op, InputShapes inputs);
Result<Shape> InferShape(const Transpose& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_MOVEMENT_H_
