#ifndef TARE_CALIB_QAT_TIMETABLE_H_
#define TARE_CALIB_QAT_TIMETABLE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "calib/scheme/recipe/recipe.h"
#include "models/graph/graph.h"

namespace tare::qat {

// The samples in a step, if the recipe does not say. `sizes` are those of a call.
int64_t ChooseBatchSize(const TrainingRecipe& recipe, const Graph& float_graph,
                        const DimSizes& sizes, int64_t samples_per_call);

// The steps of that many calls that a run may take. It goes by the work in a step and not by a
// clock, so that a run can be repeated. The calls may be clips of several steps.
int64_t StepsWithinBudget(const Graph& placed, const DimSizes& sizes, int64_t calls,
                          int64_t clip_steps = 1);

// How the steps of a run fall into epochs and cycles. An epoch ends with a look at the held-out
// samples. In a cycle the learning rate runs through its schedule, and so ends with a finished
// model.
class Timetable {
 public:
  // A run whose length Tare chooses has up to three cycles, each three times as long as the last.
  // `batches` make one pass over the data.
  static Timetable Plan(const TrainingRecipe& recipe, int64_t batches, int64_t budget);

  // Where a step is in its cycle. Steps count from 0.
  struct Place {
    int64_t step = 0;
    int64_t steps = 0;
  };
  Place PlaceOf(int64_t step) const;

  int64_t steps() const { return cycle_ends_.back(); }
  int64_t steps_per_epoch() const { return steps_per_epoch_; }
  int64_t epochs() const { return (steps() + steps_per_epoch_ - 1) / steps_per_epoch_; }
  // These count the steps that are done. The last epoch may be short.
  const std::vector<int64_t>& cycle_ends() const { return cycle_ends_; }
  bool EndsEpoch(int64_t done) const { return done % steps_per_epoch_ == 0 || done == steps(); }
  int64_t EpochsIn(int64_t done) const {
    return done == steps() ? epochs() : done / steps_per_epoch_;
  }

 private:
  Timetable(int64_t steps_per_epoch, std::vector<int64_t> cycle_ends)
      : steps_per_epoch_(steps_per_epoch), cycle_ends_(std::move(cycle_ends)) {}

  int64_t steps_per_epoch_;
  std::vector<int64_t> cycle_ends_;
};

}  // namespace tare::qat

#endif  // TARE_CALIB_QAT_TIMETABLE_H_
