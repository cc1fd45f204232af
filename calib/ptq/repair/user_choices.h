#ifndef TARE_CALIB_PTQ_REPAIR_USER_CHOICES_H_
#define TARE_CALIB_PTQ_REPAIR_USER_CHOICES_H_

#include <span>
#include <vector>

#include "calib/ptq/repair/layers.h"
#include "calib/scheme/recipe/layers.h"
#include "calib/scheme/recipe/recipe.h"

namespace tare::repair {

// What a recipe says of each layer's precision, and so what a repair must leave alone.
class UserChoices {
 public:
  UserChoices(const Graph& float_graph, const Recipe& recipe);

  // Whether the recipe has fixed any rounding.
  bool any() const;
  bool FixesWeights(size_t layer) const { return layers_[layer].weights; }
  // Whether it has fixed all of them.
  bool all() const;

  // Both are from DescribeLayers.
  bool AreKept(std::span<const LayerPrecision> asked,
               std::span<const LayerPrecision> repaired) const;

  // The two graphs between which lies only the error that is left to Tare. Both have the values and
  // nodes of `calibrated`, and the weights that the user chose. The first has float activations.
  // The second rounds all but those that the user chose: they would make every small error a large
  // one.
  struct Graphs {
    Graph reference;
    Graph open;
  };
  Graphs Separate(const Graph& calibrated, const Graph& float_constants) const;

 private:
  struct Fixed : FixedRoundings {
    bool has_weights = false;
  };

  std::vector<Fixed> layers_;
};

// Whether the recipe asks for a bit width, or has a rule. Its result is then the user's to judge.
bool ChoosesPrecision(const Recipe& recipe);

}  // namespace tare::repair

#endif  // TARE_CALIB_PTQ_REPAIR_USER_CHOICES_H_
