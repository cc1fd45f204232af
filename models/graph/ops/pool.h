#ifndef TARE_MODELS_GRAPH_OPS_POOL_H_
#define TARE_MODELS_GRAPH_OPS_POOL_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/graph/ops/rule.h"
#include "sdk/arith/reduction.h"
#include "sdk/arith/window.h"

namespace tare {

// Maximum over each window of an NHWC tensor. Padding never wins.
struct MaxPool {
  static constexpr std::string_view kName = "max_pool";
  // Max commutes with quantization, so nothing is rescaled.
  static constexpr QuantRule kQuantRule = QuantRule::kSharedGrid;

  Window2d window;
};

// Mean over each window of an NHWC tensor, padded with zeros.
struct AveragePool {
  static constexpr std::string_view kName = "average_pool";
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;

  Window2d window;
  // Whether the padding counts towards the divisor.
  bool count_padding = false;
};

// Makes one entry of all those along whole axes.
struct Reduction {
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;

  // Ascending, and at least one.
  std::vector<int32_t> axes;
  bool keep_dims = false;
};

struct Mean : Reduction {
  static constexpr std::string_view kName = "mean";
};

// Also of integers.
struct Reduce : Reduction {
  static constexpr std::string_view kName = "reduce";

  ReduceFunction function = ReduceFunction::kSum;
};

// The position of the largest entry along an axis, which is left with size 1.
struct ArgMax {
  static constexpr std::string_view kName = "arg_max";
  static constexpr QuantRule kQuantRule = QuantRule::kNoGrid;

  int32_t axis = 0;
  // Of equal entries, the last wins rather than the first.
  bool last = false;
};

Result<Shape> InferShape(const MaxPool& op, InputShapes inputs);
Result<Shape> InferShape(const AveragePool& op, InputShapes inputs);
Result<Shape> InferShape(const Reduction& op, InputShapes inputs);
Result<Shape> InferShape(const ArgMax& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_POOL_H_
