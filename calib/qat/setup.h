#ifndef TARE_CALIB_QAT_SETUP_H_
#define TARE_CALIB_QAT_SETUP_H_

#include <optional>

#include "calib/qat/centered_updates.h"
#include "calib/qat/objective.h"
#include "calib/qat/timetable.h"
#include "calib/qat/trainables.h"

namespace tare::qat {

// What is worked out before the first step.
struct Setup {
  bool is_adaptive;
  Timetable timetable;
  Objective objective;
  Trainables trainables;
  std::optional<CenteredUpdates> centered;
};

// Makes the model's parameters mutable. `recipe` is the RecipeOfRun.
Result<Setup> SetUp(Prepared& model, const TrainingRecipe& recipe, const Loss& own_loss,
                    Batches& training, Batches& held_out);

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_SETUP_H_
