#ifndef TARE_MODELS_GRAPH_OPS_SOFTMAX_H_
#define TARE_MODELS_GRAPH_OPS_SOFTMAX_H_

#include <string_view>

#include "models/graph/ops/rule.h"

namespace tare {

// Softmax over the last axis. Freezing adds a second input: 256 int32 values of
// exp(x - max), for 0 to 255 steps below the maximum.
struct Softmax {
  static constexpr std::string_view kName = "softmax";
  static constexpr QuantRule kQuantRule = QuantRule::kOwnGrid;
};

Result<Shape> InferShape(const Softmax& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_SOFTMAX_H_
