#ifndef TARE_CALIB_API_TRAINING_RECIPE_H_
#define TARE_CALIB_API_TRAINING_RECIPE_H_

#include <string>

#include "calib/api/job_options.h"
#include "calib/base/interface/outcome.h"
#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare {

// Fills in what a recipe leaves to Tare before training: above all, the calibration to start from.
void PrepareForTraining(const JobOptions& options, Recipe& recipe);

// What might help a run that kept its start. `placed` is the model that was trained.
std::string AdviseOnTraining(const TrainingRecipe& recipe, const Graph& placed,
                             const TrainingOutcome& outcome);

}  // namespace tare

#endif  // TARE_CALIB_API_TRAINING_RECIPE_H_
