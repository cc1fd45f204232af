// What training does when the recipe leaves it the choice.
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "tests/host/fixture.h"

namespace tare {
namespace {

class AdaptiveTest : public HostTest {
 protected:
  // Three batches allow 1,200 steps, in cycles of 300 and 900.
  SmallBatches few_{3, 1};
  const std::filesystem::path checkpoint_ = folder_ / "run.checkpoint";
};

TEST_F(AdaptiveTest, ARunOfTwoCyclesIsExactAndResumesAnywhere) {
  const char* recipe = "weights.bits = 3";
  PreparedModel unbroken = Calibrated(recipe);
  std::vector<float> on_runtime;
  int compared = 0;
  const Loss loss = [&](const LossInputs& inputs) {
    const at::Tensor& logits = inputs.outputs[0];
    if (!on_runtime.empty()) {
      EXPECT_EQ(Values(logits), std::exchange(on_runtime, {}));
      ++compared;
    }
    return logits.sub(inputs.float_outputs()[0]).square().mean();
  };
  const auto look = [&](const TrainingProgress& done) {
    EXPECT_EQ(done.total_steps, 1200);
    if (done.steps == 50 || done.steps == 350)
      on_runtime = OnRuntime(unbroken, Must(few_.Get(done.steps / 3, done.steps % 3)).inputs[0]);
    return done.steps != 400;
  };
  const TrainingReport want =
      Must(unbroken.Train(few_, held_out_, {loss, checkpoint_, false, look}));
  EXPECT_EQ(compared, 2);
  EXPECT_LT(want.best_held_out_loss, 0.8 * want.initial_held_out_loss);
  const std::string last_checkpoint = ReadBytes(checkpoint_);
  std::filesystem::remove(checkpoint_);

  // While the rates are measured, between the cycles, and in the second.
  for (const int64_t stop : {7, 300, 333, 400}) {
    const auto until = [&](const TrainingProgress& done) { return done.steps != stop; };
    EXPECT_EQ(Must(Calibrated(recipe).Train(few_, held_out_, {loss, checkpoint_, stop != 7, until}))
                  .steps,
              stop);
  }
  EXPECT_TRUE(ReadBytes(checkpoint_) == last_checkpoint);
}

TEST_F(AdaptiveTest, ARunThatGainsNothingEndsEarlyAndKeepsItsStart) {
  PreparedModel model = Calibrated("weights.bits = 3");
  const std::string start = BytesOf(model);
  // Its gradient leads away from what the held-out batches are scored by.
  const Loss misleading = [](const LossInputs& inputs) {
    const at::Tensor error = inputs.outputs[0].sub(inputs.float_outputs()[0]).square().mean();
    return error.detach().mul(2).sub(error);
  };
  const TrainingOptions options{.loss = misleading, .checkpoint = checkpoint_};
  SmallBatches more(10, 1);
  const TrainingReport report = Must(model.Train(more, held_out_, options));
  EXPECT_TRUE(report.shortened);
  EXPECT_EQ(report.epochs, 8);
  EXPECT_LT(report.rate_share, 0.2);
  EXPECT_TRUE(BytesOf(model) == start);
  const TrainingOptions resuming{.loss = misleading, .checkpoint = checkpoint_, .resume = true};
  EXPECT_EQ(Must(Calibrated("weights.bits = 3").Train(more, held_out_, resuming)).steps,
            report.steps);
}

TEST_F(AdaptiveTest, TheQualityLossOfScoresIsTheirDivergenceOverWhatIsFound) {
  PreparedModel model = Calibrated(
      "weights.bits = 3\nquality.scores = ['*']\ntraining = { steps = 1, loss = 'distill-quality' "
      "}");
  SmallBatches one(1, 2);
  const at::Tensor actual = Must(model.Run(one.batches[0].inputs))[0].to(at::kDouble).sigmoid();
  const at::Tensor wanted =
      Must(float_model_.Run(one.batches[0].inputs))[0].to(at::kDouble).sigmoid();
  const auto part = [](const at::Tensor& p, const at::Tensor& q) { return p.mul(p.div(q).log()); };
  const at::Tensor divergences =
      part(wanted, actual).add(part(wanted.neg().add(1), actual.neg().add(1)));
  const at::Tensor errors = divergences.mean(1).mul(2).div(wanted.mean());
  EXPECT_NEAR(Must(model.Train(few_, one)).initial_held_out_loss,
              errors.add(0.001).sqrt().mean().item<double>() - std::sqrt(0.001), 1e-4);
}

}  // namespace
}  // namespace tare
