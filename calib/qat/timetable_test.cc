// The length of a run, and how its losses change it.
#include "calib/qat/timetable.h"

#include <vector>

#include "calib/qat/pace.h"
#include "tests/support/results.h"

namespace tare::qat {
namespace {

using ::testing::ElementsAre;

TEST(TimetableTest, EpochsArePassesAndStepsAreExact) {
  const Timetable passes = Timetable::Plan({.epochs = 3}, /*batches=*/7, /*budget=*/5000);
  EXPECT_EQ(passes.steps_per_epoch(), 7);
  EXPECT_THAT(passes.cycle_ends(), ElementsAre(21));
  EXPECT_THAT(Timetable::Plan({.adaptive = false}, 7, 5000).cycle_ends(), ElementsAre(35));

  const Timetable steps = Timetable::Plan({.steps = 40}, 7, 5000);
  EXPECT_THAT(steps.cycle_ends(), ElementsAre(40));
  EXPECT_EQ(steps.epochs(), 14);
  EXPECT_EQ(steps.EpochsIn(39), 13);
  EXPECT_EQ(steps.EpochsIn(40), 14);
  EXPECT_TRUE(steps.EndsEpoch(40));
  EXPECT_FALSE(steps.EndsEpoch(38));
}

TEST(TimetableTest, ABudgetHasAsManyCyclesAsAreLongEnough) {
  EXPECT_THAT(Timetable::Plan({}, 100, 900).cycle_ends(), ElementsAre(900));
  EXPECT_THAT(Timetable::Plan({}, 100, 2400).cycle_ends(), ElementsAre(600, 2400));
  const Timetable three = Timetable::Plan({}, 100, 5200);
  EXPECT_THAT(three.cycle_ends(), ElementsAre(400, 1600, 5200));
  EXPECT_EQ(three.PlaceOf(399).step, 399);
  EXPECT_EQ(three.PlaceOf(400).step, 0);
  EXPECT_EQ(three.PlaceOf(400).steps, 1200);
  EXPECT_EQ(three.PlaceOf(5199).steps, 3600);
}

TEST(TimetableTest, FewLabelsAreNotRepeatedWithoutEnd) {
  EXPECT_EQ(Timetable::Plan({.loss = TrainingRecipe::Loss::kCrossEntropy}, 3, 5200).steps(), 90);
}

class PaceTest : public testing::Test {
 protected:
  Pace After(const std::vector<double>& losses) const {
    return JudgePace(timetable_, losses, losses);
  }

  // Its cycles end with epochs 2, 8 and 26.
  const Timetable timetable_ = Timetable::Plan({}, 100, 5200);
};

TEST_F(PaceTest, ARunThatGainsGoesOnAsItIs) {
  const Pace pace = After({1, 1.2, 0.9, 1, 1, 1, 1, 0.9, 0.8, 0.9});
  EXPECT_EQ(pace.rate_share, 1);
  EXPECT_FALSE(pace.has_converged);
}

TEST_F(PaceTest, AFirstCycleThatDoesHarmGetsASecondAtLowerRates) {
  EXPECT_EQ(After({1, 1.2}).rate_share, 1);
  const Pace pace = After({1, 1.2, 1.1});
  EXPECT_DOUBLE_EQ(pace.rate_share, 1.0 / 3);
  EXPECT_FALSE(pace.has_converged);
}

TEST_F(PaceTest, ALossThatRunsAwayHalvesTheRatesAtOnce) {
  EXPECT_EQ(After({1, 1, 0.9, 1, 2}).rate_share, 0.5);
  EXPECT_EQ(After({1, 1, 0.9, 1, 2, 2.1}).rate_share, 0.5);
  EXPECT_EQ(After({1, 1, 0.9, 1, 2, 4}).rate_share, 0.25);
}

TEST_F(PaceTest, ASecondCycleThatGainsNothingEndsTheRun) {
  EXPECT_FALSE(After({1, 1, 0.9, 1, 1, 1, 1, 0.9}).has_converged);
  EXPECT_TRUE(After({1, 1, 0.9, 1, 1, 1, 1, 0.9, 0.899}).has_converged);
}

}  // namespace
}  // namespace tare::qat
