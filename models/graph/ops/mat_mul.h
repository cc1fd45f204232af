#ifndef TARE_MODELS_GRAPH_OPS_MAT_MUL_H_
#define TARE_MODELS_GRAPH_OPS_MAT_MUL_H_

#include <string_view>

#include "models/graph/ops/rule.h"

namespace tare {

// The product of two activations, [..., M, K] and [..., K, N]. The leading axes are broadcast.
struct MatMul {
  static constexpr std::string_view kName = "mat_mul";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;
};

Result<Shape> InferShape(const MatMul& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_MAT_MUL_H_
