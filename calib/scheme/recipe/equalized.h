#ifndef TARE_CALIB_SCHEME_RECIPE_EQUALIZED_H_
#define TARE_CALIB_SCHEME_RECIPE_EQUALIZED_H_

#include <string_view>

#include "calib/scheme/recipe/smoothing_layers.h"
#include "models/graph/graph.h"

// The marks that equalization leaves in a graph, and so in its file.
namespace tare {

// Ends the name of a tensor whose channels differ from the float model's by a factor and an offset.
inline constexpr std::string_view kEqualizedSuffix = "/equalized";
// Ends the name of the channel affine that restores such a tensor for an activation's gate.
inline constexpr std::string_view kGateInputSuffix = "/gate_input";

inline bool IsEqualized(const Value& value) { return value.name.ends_with(kEqualizedSuffix); }

// Whether it is a channel affine that smoothing or equalization added.
inline bool IsRescaling(const Node& node) {
  return IsSmoothing(node) ||
         (As<ChannelAffine>(node.op) != nullptr && node.name.ends_with(kGateInputSuffix));
}

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_EQUALIZED_H_
