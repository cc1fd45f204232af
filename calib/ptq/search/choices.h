#ifndef TARE_CALIB_PTQ_SEARCH_CHOICES_H_
#define TARE_CALIB_PTQ_SEARCH_CHOICES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare::search {

// Layers whose weights take one width together: mostly one layer, but a rule cannot tell apart
// those of one name, and tied weights would be stored twice.
struct Choice {
  // Indices of nodes, ascending.
  std::vector<size_t> nodes;
  std::vector<std::string> names;
  // Ascending.
  std::vector<int32_t> widths;
  // Whether top-level bits would narrow it.
  bool is_inner = false;
};

// For each Choice, an index into its widths.
using Assignment = std::vector<size_t>;

// Of a graph that was placed with the recipe. A layer has the recipe's candidates, or 2 to 8 bits
// if that names none. One whose bits a rule sets, without candidates, has no choice and is left
// out.
std::vector<Choice> FindChoices(const Graph& placed, const Recipe& recipe);

// Adds a rule for each layer.
Recipe WithWidths(Recipe recipe, const std::vector<Choice>& choices, const Assignment& assignment);

// The widest width of each that is not above `bits`, or else its narrowest. The first and last
// layers take their widest, as they do with top-level bits.
Assignment Uniform(const std::vector<Choice>& choices, int32_t bits);

}  // namespace tare::search

#endif  // TARE_CALIB_PTQ_SEARCH_CHOICES_H_
