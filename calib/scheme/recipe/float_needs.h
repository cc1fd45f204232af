#ifndef TARE_CALIB_SCHEME_RECIPE_FLOAT_NEEDS_H_
#define TARE_CALIB_SCHEME_RECIPE_FLOAT_NEEDS_H_

#include <cstdint>
#include <set>
#include <vector>

#include "models/graph/graph.h"

namespace tare {

enum class FloatNeed : uint8_t {
  kAbsent,
  // Its result is float unless a recipe says otherwise: it comes after a state or an operator that
  // has no integer form, with no convolution between, or only such nodes read it.
  kPreferred,
  // It has no integer form, or works on indices or masks.
  kRequired,
};

// For each node.
// The recipe has asked for `float_results`, which are outputs of layers with weights.
std::vector<FloatNeed> FindFloatNeeds(const Graph& graph, const std::set<ValueId>& float_results);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_FLOAT_NEEDS_H_
