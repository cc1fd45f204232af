#ifndef TARE_CALIB_SCHEME_RECIPE_PLAN_H_
#define TARE_CALIB_SCHEME_RECIPE_PLAN_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "calib/scheme/recipe/pattern.h"  // IWYU pragma: export
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

// Applies a recipe to a graph.
namespace tare {

// Readies a float graph for calibration, without changing what it computes. Each
// tensor to be quantized gets a grid with its final limits and a scale of 1. Tables
// go in where readers differ in width, and conversions around float layers. A rule
// that matches no layer is an error.
Result<Graph> Place(Graph graph, const Recipe& recipe);

// Of the weights of a layer in a placed graph, if they had that width. 0 stands for no blocks.
Result<int32_t> BlockSizeOf(const Graph& graph, const Recipe& recipe, const Node& node,
                            int32_t bits);

// Names the first layer of a placed graph that the runtime cannot execute, why, and
// what to change.
Status CheckRunsOnDevice(const Graph& placed);

// The quantizer of one layer's weights, or of the activations that share a grid.
struct QuantizerPlan {
  Target target = Target::kActivations;
  // That of the first of `values`, made unique: "x@conv" is the copy of x that conv
  // reads, and "x#2" another tensor named x. The solver's tables rename nothing.
  std::string name;
  std::vector<ValueId> values;
  // The layer with the weights, or those that write or read the activations.
  std::vector<std::string> layers;
  GridFormat format;
  bool per_channel = false;
  // Whether a method may move the scale that the observer chose.
  bool scale_is_free = true;
  // Whether the recipe leaves open that weights have a zero point.
  bool zero_point_is_free = false;
  // The widths that it may have. Its own is always one.
  std::vector<int32_t> candidates;
  // Either may be kNone.
  std::string observer;
  Settings observer_settings;
  std::string method;
  Settings method_settings;
  double headroom = 1;
};

// The points of any graph with grids, in the order of execution. Widths are the
// graph's, and all else is the recipe's.
std::vector<QuantizerPlan> PlanQuantizers(const Graph& graph, const Recipe& recipe);

// The one that has the value. There must be one.
const QuantizerPlan& PlanOf(std::span<const QuantizerPlan> plans, ValueId value);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_PLAN_H_
