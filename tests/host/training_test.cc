// Training, through the public header.
#include <fmt/format.h>

#include <cmath>
#include <set>
#include <utility>

#include "calib/scheme/recipe/recipe_file.h"
#include "tests/host/fixture.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

constexpr const char* kNarrow = "weights.bits = 3\nactivations.bits = 4\n";

class TrainingTest : public HostTest {
 protected:
  TrainingReport Train(const std::string& recipe, const TrainingOptions& options = {}) {
    return Must(Prepare(recipe).Train(training_, held_out_, options));
  }

  TrainingOptions StoppingAt(int64_t step, bool resume) const {
    return {
        {}, checkpoint_, resume, [step](const auto& progress) { return progress.steps != step; }};
  }

  const std::filesystem::path checkpoint_ = folder_ / "run.checkpoint";
};

TEST_F(TrainingTest, TheForwardPassIsTheRuntimesForEveryRegistryEntry) {
  int entries = 0;
  for (const auto& [grid, kind] : {std::pair("power-of-two", GridKind::kPowerOfTwo),
                                   {"symmetric", GridKind::kSymmetric},
                                   {"uniform", GridKind::kUniform}}) {
    for (const char* method : {"ste", "lsq", "tqt"}) {
      if (!Registry().MakeQuantizer(Target::kWeights, method, {kind}).ok()) continue;
      for (const int bits : {2, 4, 7}) {
        // A rule, since first and last layers of 8 bits cannot have uniform weights.
        const std::string recipe = fmt::format(
            "training = {{ epochs = 2, learning_rate = 0.02 }}\n[[rule]]\n"
            "weights = {{ bits = {0}, method = '{1}', grid = '{2}' }}\n"
            "activations = {{ bits = {0}, method = '{1}', grid = '{2}' }}",
            bits, method, grid);
        SCOPED_TRACE(recipe);
        PreparedModel model = Calibrated(recipe);
        std::set<std::string> files;
        // For the batch of the step that follows, if that is the first, midway or the last.
        std::vector<float> on_runtime;
        const auto before_next = [&](const TrainingProgress& done) {
          if (done.steps != 0 && done.steps != 12 && done.steps != 23) return true;
          const TensorBatch next = Must(training_.Get(done.steps / 12, done.steps % 12));
          on_runtime = OnRuntime(model, next.inputs[0]);
          files.insert(ReadBytes(folder_ / "run.tare"));
          return true;
        };
        int compared = 0;
        const Loss loss = [&](const LossInputs& inputs) {
          const at::Tensor& logits = inputs.outputs[0];
          if (logits.requires_grad() && !on_runtime.empty()) {
            EXPECT_EQ(Values(logits), std::exchange(on_runtime, {})) << "check " << compared;
            ++compared;
          }
          return logits.sub(inputs.float_outputs()[0]).square().mean();
        };
        before_next({});
        Must(model.Train(training_, held_out_, {.loss = loss, .on_step = before_next}));
        EXPECT_EQ(compared, 3);
        EXPECT_EQ(files.size(), 3) << "it must have moved";
      }
      ++entries;
    }
  }
  EXPECT_EQ(entries, 8);
}

TEST_F(TrainingTest, EveryPresetLearnsLabels) {
  for (const std::string& preset : PresetNames()) {
    const TrainingReport report = Train(fmt::format(
        "extends = '{}'\ntraining = {{ loss = 'cross-entropy', epochs = 5, learning_rate = 0.01 }}",
        preset));
    EXPECT_LT(report.best_held_out_loss, 0.9 * report.initial_held_out_loss) << preset;
  }
}

TEST_F(TrainingTest, EveryOptionBringsANarrowModelCloserToFloat) {
  for (const char* option :
       {"", "training.loss = 'distill-mse'", "training.loss = 'mse'",
        "training.distill_tensors = ['sum', 'logits']", "training.optimizer = 'sgd'",
        "training.oscillation_limit = 1", "training.batch_norm = 'live'",
        "[[rule]]\nname = 'conv2_node'\nkeep_float = true",
        "[[rule]]\nname = 'conv3_node'\nactivations.bits = 12"}) {
    const TrainingReport report = Train(
        fmt::format("weights.bits = 2\nactivations.bits = 6\ntraining.epochs = 25\n{}", option));
    EXPECT_LT(report.best_held_out_loss, 0.6 * report.initial_held_out_loss) << option;
  }
}

TEST_F(TrainingTest, MixedTrainingWeighsTheFloatAndTheQuantizedLoss) {
  PreparedModel model = Calibrated(fmt::format("{}training.mixed = true", kNarrow));
  const auto energy = [&] {
    return Must(model.Run(training_.batches[0].inputs))[0].square().mean().item<double>();
  };
  const double quantized = energy();
  Must(model.SetQuantizers(false));
  const double in_float = energy();
  Must(model.SetQuantizers(true));
  double first = 0;
  Must(model.Train(
      training_, held_out_,
      {.loss = [](const LossInputs& inputs) { return inputs.outputs[0].square().mean(); },
       .on_step =
           [&](const TrainingProgress& progress) {
             first = progress.loss;
             return false;
           }}));
  ASSERT_GT(std::abs(quantized - in_float), 1e-3 * in_float);
  EXPECT_NEAR(first, 0.8 * in_float + 0.2 * quantized, 1e-5 * in_float);
}

TEST_F(TrainingTest, ObserversWatchUntilTheyAreFrozen) {
  PreparedModel model = Calibrated(
      "activations = { observer = 'moving-average', observer_settings.rate = 0.5, method = 'ste' "
      "}\n"
      "training = { epochs = 1, freeze_observers_at = 0.5 }");
  Must(model.SetObservers(false, "features"));
  std::vector<float> stem;
  std::set<float> features;
  Must(model.Train(training_, held_out_, {.on_step = [&](const TrainingProgress& /*progress*/) {
                     stem.push_back(PointOf(model, "stem").grids[0].scale);
                     features.insert(PointOf(model, "features").grids[0].scale);
                     return true;
                   }}));
  EXPECT_NE(stem[4], stem[5]);
  EXPECT_EQ(stem[5], stem[11]);
  EXPECT_EQ(features.size(), 1) << "a switch outlasts the start of training";
}

TEST_F(TrainingTest, OutputsCanLeaveTheirFloatRangeToReachTargets) {
  for (SmallBatches* part : {&training_, &held_out_}) {
    for (TensorBatch& batch : part->batches) {
      batch.targets = {Must(float_model_.Run(batch.inputs))[0].mul(3)};
    }
  }
  PreparedModel model = Prepare("training = { loss = 'mse', learning_rate = 0.03, epochs = 15 }");
  const TrainingReport report = Must(model.Train(training_, held_out_));
  EXPECT_LT(report.best_held_out_loss, 0.02 * report.initial_held_out_loss);
}

TEST_F(TrainingTest, TrainingThatDoesHarmLeavesTheCalibratedModel) {
  PreparedModel model = Calibrated(fmt::format("{}training.learning_rate = 10", kNarrow));
  const std::string calibrated = BytesOf(model);
  const TrainingReport report = Must(model.Train(training_, held_out_));
  EXPECT_EQ(report.best_epoch, 0);
  EXPECT_TRUE(BytesOf(model) == calibrated);
}

TEST_F(TrainingTest, ALossThatIsNotFiniteStopsWithItsCause) {
  PreparedModel model = Calibrated(fmt::format("{}training.loss = 'mse'", kNarrow));
  const std::string calibrated = BytesOf(model);
  training_.batches[3].targets = {Must(float_model_.Run(inputs_))[0].div(0)};
  EXPECT_THAT(ErrorOf(model.Train(training_, held_out_)),
              HasSubstr("step 3: the loss is inf: a target is not finite"));
  EXPECT_TRUE(BytesOf(model) == calibrated);

  training_.batches[2].inputs[0].mul_(1e38);
  EXPECT_THAT(ErrorOf(model.Train(training_, held_out_)),
              HasSubstr("the float model's own output is not finite"));
  training_.batches[1].inputs[0].div_(0);
  EXPECT_THAT(ErrorOf(model.Train(training_, held_out_)),
              HasSubstr("step 1: batch 1: an input holds a NaN or an infinity"));
  const Loss overflowing = [](const LossInputs& inputs) { return inputs.outputs[0].sum().div(0); };
  EXPECT_THAT(ErrorOf(model.Train(training_, held_out_, {overflowing})),
              HasSubstr("the loss itself overflowed"));
}

TEST_F(TrainingTest, ResumingGivesTheBytesOfAnUnbrokenRun) {
  for (const char* recipe :
       {"weights.bits = 3\nactivations.bits = 4\ntraining = { epochs = 25, oscillation_limit = 0.1 "
        "}",
        "extends = 'megengine-low-bit'\ntraining = { optimizer = 'sgd', loss = 'cross-entropy' }",
        "weights.bits = 3\nactivations = { bits = 4, method = 'ste' }\n[training]\n"
        "freeze_observers_at = 0.4\nbatch_norm = 'live'\nmixed = true\nloss = 'cross-entropy'"}) {
    SCOPED_TRACE(recipe);
    PreparedModel unbroken = Prepare(recipe);
    const TrainingReport want =
        Must(unbroken.Train(training_, held_out_, {.checkpoint = checkpoint_}));
    ASSERT_GT(want.best_epoch, 0);
    const std::string last_checkpoint = ReadBytes(checkpoint_);

    // Within an epoch, and at the end of one.
    EXPECT_TRUE(Train(recipe, StoppingAt(17, false)).stopped);
    EXPECT_EQ(Train(recipe, StoppingAt(36, true)).steps, 36);
    PreparedModel resumed = Prepare(recipe);
    const TrainingReport got = Must(resumed.Train(training_, held_out_, StoppingAt(0, true)));
    EXPECT_EQ(got.initial_held_out_loss, want.initial_held_out_loss);
    EXPECT_TRUE(BytesOf(resumed) == BytesOf(unbroken));
    EXPECT_TRUE(ReadBytes(checkpoint_) == last_checkpoint);
  }
}

TEST_F(TrainingTest, ResumingRefusesAnotherRun) {
  Train(kNarrow, StoppingAt(1, false));
  const auto refusal = [&](PreparedModel model, Batches& data, bool resume = true) {
    return ErrorOf(model.Train(data, held_out_, StoppingAt(0, resume)));
  };
  SmallBatches other(12, 9);
  EXPECT_THAT(refusal(Prepare(kNarrow), other), HasSubstr("different data"));
  EXPECT_THAT(refusal(Prepare("weights.bits = 3"), training_), HasSubstr("a different recipe"));
  EXPECT_THAT(refusal(Prepare(kNarrow), training_, /*resume=*/false), HasSubstr("pass --resume"));
  PreparedModel switched = Prepare(kNarrow);
  Must(switched.SetQuantizers(false, "w2"));
  EXPECT_THAT(refusal(std::move(switched), training_), HasSubstr("'w2'"));
  const FloatModel pinned =
      Must(FloatModel::Load(WriteSmallNetwork(), {.dimensions = {{"batch", 1}}}));
  EXPECT_THAT(refusal(Must(PreparedModel::Prepare(pinned, {.recipe_text = kNarrow})), training_),
              HasSubstr("a different model"));
}

TEST_F(TrainingTest, ACheckpointServesOneRunAtATime) {
  std::string refusal;
  const auto start_another = [&](const TrainingProgress& /*progress*/) {
    refusal = ErrorOf(Prepare(kNarrow).Train(training_, held_out_, StoppingAt(1, false)));
    return false;
  };
  Train(kNarrow, {.checkpoint = checkpoint_, .on_step = start_another});
  EXPECT_THAT(refusal, HasSubstr("another run is using this file"));
  EXPECT_EQ(Train(kNarrow, StoppingAt(2, true)).steps, 2);
}

TEST_F(TrainingTest, AFileIsTakenUpExactlyAndTrainedOn) {
  const std::filesystem::path init = folder_ / "init.tare";
  const auto from_file = [&](const std::string& recipe) {
    return PreparedModel::Prepare(float_model_, {"", recipe, {}, /*simulate_only=*/true, init});
  };
  for (const char* more : {"", "[[rule]]\nname = 'conv2_node'\nweights.grid = 'uniform'",
                           "[[rule]]\nname = 'conv3_node'\nactivations.bits = 12"}) {
    SCOPED_TRACE(more);
    PreparedModel first = Prepare(fmt::format("{}training.epochs = 1\n{}", kNarrow, more));
    const double reached = Must(first.Train(training_, held_out_)).best_held_out_loss;
    Must(first.Save(init));
    PreparedModel second = Must(from_file("training.epochs = 1"));
    EXPECT_TRUE(BytesOf(second) == ReadBytes(init));
    EXPECT_EQ(Must(second.Train(training_, held_out_)).initial_held_out_loss, reached);
    const TrainingReport report =
        Must(Must(from_file("training.loss = 'cross-entropy'")).Train(training_, held_out_));
    EXPECT_LT(report.best_held_out_loss, 0.9 * report.initial_held_out_loss);
  }
  EXPECT_THAT(ErrorOf(from_file("weights.bits = 2")),
              HasSubstr("'conv2_node' has its weights at 3 bits there, and 2 bits are asked for"));
  EXPECT_THAT(ErrorOf(from_file("weights.per_channel = false")), HasSubstr("for each channel"));
  EXPECT_THAT(ErrorOf(from_file("weights.grid = 'power-of-two'")),
              HasSubstr("no power-of-two grid"));
}

}  // namespace
}  // namespace tare
