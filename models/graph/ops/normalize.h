#ifndef TARE_MODELS_GRAPH_OPS_NORMALIZE_H_
#define TARE_MODELS_GRAPH_OPS_NORMALIZE_H_

#include <string_view>

#include "models/graph/ops/rule.h"

namespace tare {

// Divides the last axis by the root of its mean square plus epsilon. With a ChannelAffine after it,
// that is an RMS norm; and a layer norm, if it first takes out the mean.
struct Normalize {
  static constexpr std::string_view kName = "normalize";
  static constexpr QuantRule kQuantRule = QuantRule::kFloat;
  float epsilon = 0;
  bool centers = true;
};

Result<Shape> InferShape(const Normalize& op, InputShapes inputs);

}  // namespace tare

#endif  // TARE_MODELS_GRAPH_OPS_NORMALIZE_H_
