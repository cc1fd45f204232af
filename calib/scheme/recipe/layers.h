#ifndef TARE_CALIB_SCHEME_RECIPE_LAYERS_H_
#define TARE_CALIB_SCHEME_RECIPE_LAYERS_H_

#include <optional>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

// Which layers the parts of a recipe speak of.
namespace tare {

// No rule applies to the copies, conversions and rescalings that Tare adds.
bool Applies(const Rule& rule, const Node& node);

// What the last rule that applies to the node, and has this key, says.
template <typename T>
std::optional<T> Ruled(const Recipe& recipe, const Node& node, std::optional<T> Rule::* key) {
  std::optional<T> choice;
  for (const Rule& rule : recipe.rules) {
    if (rule.*key && Applies(rule, node)) choice = rule.*key;
  }
  return choice;
}

inline std::optional<bool> KeepsFloat(const Recipe& recipe, const Node& node) {
  return Ruled(recipe, node, &Rule::keep_float);
}

// A rule that can change nothing is a mistake.
Status CheckRulesApply(const Graph& graph, const Recipe& recipe);

// For each node, whether a recipe's top-level bits narrow it: a convolution, a matrix
// product or an embedding with another somewhere before it, and another after.
std::vector<bool> FindInnerLayers(const Graph& graph);

// Whether it fixes all activations, by their bit width or by their range.
bool FixesActivations(const Recipe& recipe);

// The roundings of a layer that a recipe has fixed. Tare may choose the others.
struct FixedRoundings {
  bool inputs = false;
  bool weights = false;
  bool output = false;
};

// For each node.
std::vector<FixedRoundings> FindFixedRoundings(const Graph& graph, const Recipe& recipe);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_RECIPE_LAYERS_H_
