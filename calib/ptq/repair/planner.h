#ifndef TARE_CALIB_PTQ_REPAIR_PLANNER_H_
#define TARE_CALIB_PTQ_REPAIR_PLANNER_H_

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "calib/ptq/repair/costs.h"
#include "calib/ptq/repair/sensitivity.h"
#include "calib/ptq/repair/user_choices.h"

namespace tare::repair {

// The rules of a repair, by the name and the operator of their layers.
using Remedies = std::map<std::pair<std::string, std::string>, Rule>;

// They come before the recipe's own rules, which win.
Recipe WithRemedies(Recipe recipe, const Remedies& remedies);

// Chooses remedies from a Sensitivity. It places the graph with each, and reads the gain and the
// cost from the result, so it needs to know nothing of how a rule spreads to other layers.
class Planner {
 public:
  // All must outlive it.
  static Result<Planner> Create(const Graph& float_graph, const Recipe& asked,
                                const UserChoices& choices);

  // Adds the remedy that gains most for its cost, until no check is predicted to have more noise
  // than 1, or no remedy gains. The sensitivity is that of the model with `present`.
  Result<Remedies> Extend(const Remedies& present, const Sensitivity& sensitivity) const;

  // For noise that the sensitivity does not show: 16 bits or float for all that the user left open.
  Result<Remedies> RaiseAll(const Remedies& present, bool to_float) const;

  Result<Costs> CostsOf(const Remedies& remedies, const DimSizes& sizes) const;

 private:
  // A few rules that only help together.
  using Move = std::vector<Rule>;
  struct Prediction {
    // The sum of the checks' noise, and of their noise beyond 1.
    double noise = 0;
    double excess = 0;
    double time = 0;
  };
  class Predictor;
  class Search;

  Planner(const Graph& float_graph, const Recipe& asked, const UserChoices& choices)
      : graph_(float_graph), asked_(asked), choices_(choices), layers_(LayersOf(float_graph)) {}

  std::vector<Move> ListMoves(const Sensitivity& sensitivity) const;
  Move FloatSources(ValueId value) const;

  const Graph& graph_;
  const Recipe& asked_;
  const UserChoices& choices_;
  std::vector<const Node*> layers_;
  std::vector<LayerPrecision> as_asked_;
};

}  // namespace tare::repair

#endif  // TARE_CALIB_PTQ_REPAIR_PLANNER_H_
