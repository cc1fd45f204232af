// Calibration and training on the emulated GPU, through the public header.
#include <ATen/Context.h>
#include <ATen/ops/arange.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <string_view>
#include <utility>

#include "tests/host/fixture.h"
#include "tests/support/emulated_gpu.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

constexpr const char* kRecipes[] = {
    "weights.bits = 3\nactivations.bits = 4",
    "extends = 'megengine-low-bit'\ntraining = { optimizer = 'sgd', loss = 'cross-entropy' }",
    "weights = { grid = 'power-of-two', method = 'tqt', per_channel = false }\n"
    "activations = { observer = 'moving-average', method = 'ste' }\ntraining.loss = 'mse'",
    "weights = { bits = 4, observer = 'mse' }\nactivations = { bits = 4, method = 'ste' "
    "}\n[training]\n"
    "freeze_observers_at = 0.4\nbatch_norm = 'live'\nmixed = true\nloss = 'cross-entropy'",
    "weights.bits = 2\ntraining.distill_tensors = ['sum', 'logits']\n"
    "[[rule]]\nname = 'conv2_node'\nkeep_float = true\n"
    "[[rule]]\nname = 'conv3_node'\nactivations.bits = 12",
};
// Long enough for oscillating weights to be frozen.
constexpr const char* kLongRecipe =
    "weights.bits = 2\ntraining = { epochs = 25, oscillation_limit = 0.1 }";

// These try the sums, and measure the gradients.
constexpr int64_t kFirstSteps = 64;

// Needs every value, which Tare's own observers do not.
class LargestMagnitude : public Observer {
 public:
  void Observe(std::span<const float> values, const Range& /*extremes*/) override {
    for (const float value : values) largest_ = std::max(largest_, std::abs(value));
  }
  Range Choose(const GridFormat& /*format*/) const override { return {-largest_, largest_}; }
  std::vector<double> Save() const override { return {largest_}; }
  bool Restore(std::span<const double> state) override {
    largest_ = static_cast<float>(state[0]);
    return true;
  }

 private:
  float largest_ = 0;
};

class Damping : public Quantizer {
 public:
  bool LearnsScale() const override { return false; }
  float Backward(std::span<const float> steps, const StepLimits& /*limits*/,
                 std::span<float> gradient) const override {
    for (size_t i = 0; i < steps.size(); ++i) gradient[i] /= 1 + std::abs(steps[i]);
    return 0;
  }
};

class GpuTest : public HostTest {
 protected:
  PreparedModel On(at::Device device, const std::string& recipe) const {
    return Must(PreparedModel::Prepare(
        float_model_, {"", recipe, registry_, /*simulate_only=*/true, {}, device}));
  }

  // Sums are added in another order, so later steps drift apart.
  void ExpectTheCpusFirstSteps(const std::string& recipe) {
    const auto losses_on = [&](at::Device device) {
      std::vector<double> losses;
      const auto record = [&](const TrainingProgress& progress) {
        losses.push_back(progress.loss);
        return progress.steps < 4;
      };
      Must(On(device, recipe).Train(training_, held_out_, {.on_step = record}));
      return losses;
    };
    const std::vector<double> expected = losses_on(at::kCPU);
    // Gradients in bfloat16, the default, flip a few more of the low-bit weights.
    for (const auto& [rounds_gradients, drift] : {std::pair{false, 0.01}, {true, 0.1}}) {
      at::globalContext().setAllowTF32CuDNN(rounds_gradients);
      const std::vector<double> found = losses_on(at::kCUDA);
      EXPECT_NEAR(found[0], expected[0], 1e-6 * expected[0]);
      EXPECT_NEAR(found[3], expected[3], drift * expected[3]);
    }
  }

  Registry registry_;
};

TEST_F(GpuTest, CalibrationWritesTheCpusFile) {
  for (const char* recipe : kRecipes) {
    PreparedModel on_cpu = Calibrated(recipe);
    PreparedModel on_gpu = On(at::kCUDA, recipe);
    Must(on_gpu.Calibrate(training_));
    // A float layer keeps the last bits of its corrected bias, which are a sum's.
    if (std::string_view(recipe).find("keep_float") == std::string_view::npos) {
      EXPECT_TRUE(BytesOf(on_gpu) == BytesOf(on_cpu)) << recipe;
    }
    EXPECT_EQ(Values(Must(on_gpu.Run(inputs_))[0]), Values(Must(on_cpu.Run(inputs_))[0])) << recipe;
  }
}

TEST_F(GpuTest, TheBestRecipeGainsAsOnTheCpu) {
  const auto error = [&](at::Device device, const std::string& recipe) {
    PreparedModel model = On(device, recipe + "weights.bits = 2\nactivations.bits = 4");
    Must(model.Calibrate(training_));
    return Must(model.Run(inputs_))[0]
        .sub(Must(float_model_.Run(inputs_))[0])
        .norm()
        .item<double>();
  };
  const double plain = error(at::kCPU, "");
  for (const at::Device device : {at::kCPU, at::kCUDA}) {
    EXPECT_LT(error(device, "extends = 'best'\ncalibration.reconstruction_steps = 40\n"),
              0.7 * plain)
        << device;
  }
}

TEST_F(GpuTest, TrainingTakesTheCpusSteps) {
  for (const char* recipe : kRecipes) {
    SCOPED_TRACE(recipe);
    ExpectTheCpusFirstSteps(recipe);
  }
}

TEST_F(GpuTest, AProgramsOwnObserverAndQuantizerServeToo) {
  Must(registry_.AddObserver("largest", {},
                             [](const Settings& /*settings*/) -> Result<std::unique_ptr<Observer>> {
                               return {std::make_unique<LargestMagnitude>()};
                             }));
  for (const Target target : {Target::kWeights, Target::kActivations}) {
    Must(registry_.AddQuantizer(
        target, "damping", GridKind::kSymmetric, {},
        [](const Settings& /*settings*/, const GridFormat& /*format*/)
            -> Result<std::unique_ptr<Quantizer>> { return {std::make_unique<Damping>()}; }));
  }
  ExpectTheCpusFirstSteps(
      "weights = { bits = 4, observer = 'largest', method = 'damping', grid = 'symmetric' }\n"
      "activations = { observer = 'largest', method = 'damping', grid = 'symmetric' }\n"
      "training = { learning_rate = 0.02, loss = 'cross-entropy' }");
}

TEST_F(GpuTest, AStepWaitsForTheGpuOnce) {
  std::vector<std::string> recipes(std::begin(kRecipes), std::end(kRecipes));
  recipes.emplace_back(kLongRecipe);
  for (const std::string& recipe : recipes) {
    std::vector<int64_t> waits;
    const auto count = [&](const TrainingProgress& progress) {
      const int64_t since = gpu::TheEmulation().waits.exchange(0);
      // The last step of an epoch scores the model.
      if (progress.steps > kFirstSteps && !progress.held_out_loss) waits.push_back(since);
      return progress.steps < kFirstSteps + 16;
    };
    SmallBatches batches(kFirstSteps + 20, 1);
    Must(On(at::kCUDA, recipe).Train(batches, held_out_, {.on_step = count}));
    EXPECT_GE(waits.size(), 10);
    EXPECT_THAT(waits, testing::Each(1)) << recipe;
  }
}

class Tokens : public Batches {
 public:
  int64_t count() const override { return 4; }
  Result<TensorBatch> Get(int64_t /*epoch*/, int64_t index) override {
    const at::Tensor ids = at::arange(32).roll(index).view({4, 8});
    return TensorBatch{{ids, ids.new_ones({4, 8})}};
  }
};

TEST_F(GpuTest, CheckingTokenIdsAddsNoWait) {
  const FloatModel gpt = Must(FloatModel::Load("tests/end_to_end/testdata/gpt.onnx"));
  std::vector<int64_t> waits;
  const auto count = [&](const TrainingProgress& progress) {
    waits.push_back(gpu::TheEmulation().waits.exchange(0));
    return progress.steps < 3;
  };
  Tokens tokens;
  Must(Must(PreparedModel::Prepare(gpt, {.device = at::kCUDA}))
           .Train(tokens, tokens, {.on_step = count}));
  EXPECT_THAT(waits, testing::ElementsAre(testing::_, 1, 1));
}

TEST_F(GpuTest, AStepOfReconstructionWaitsOnce) {
  const auto waits = [&](int steps) {
    gpu::TheEmulation().waits = 0;
    Must(On(at::kCUDA,
            "weights.bits = 2\nactivations.bits = 4\n[calibration]\nreconstruction = 'layers'\n"
            "reconstruction_steps = " +
                std::to_string(steps))
             .Calibrate(training_));
    return gpu::TheEmulation().waits.load();
  };
  constexpr int kMoreSteps = 20;
  constexpr int kLayersWithWeights = 4;
  EXPECT_LE(waits(2 * kMoreSteps) - waits(kMoreSteps), kMoreSteps * kLayersWithWeights);
}

TEST_F(GpuTest, AStepSendsTheBatchAndAllGridsInOneCopyEach) {
  std::vector<int64_t> uploads;
  const auto count = [&](const TrainingProgress& progress) {
    uploads.push_back(gpu::TheEmulation().uploads.exchange(0));
    return progress.steps < kFirstSteps + 2;
  };
  Must(On(at::kCUDA, kRecipes[0]).Train(training_, held_out_, {.on_step = count}));
  // The optimizer, the solver and four passes of centered updates send a list of tensors each. The
  // network's one table sends its codes, its real results and their slopes.
  EXPECT_EQ(uploads.back(), 2 + 6 + 3);
}

TEST_F(GpuTest, TheForwardPassOfTrainingIsTheRuntimes) {
  PreparedModel model = On(at::kCUDA, std::string(kRecipes[0]) + "\ntraining.epochs = 1");
  std::vector<float> on_runtime;
  int compared = 0;
  const auto before_next = [&](const TrainingProgress& done) {
    if (done.steps % 5 == 0) on_runtime = OnRuntime(model, training_.batches[done.steps].inputs[0]);
    return true;
  };
  const Loss loss = [&](const LossInputs& inputs) {
    if (!on_runtime.empty()) {
      EXPECT_EQ(Values(inputs.outputs[0]), std::exchange(on_runtime, {}));
      ++compared;
    }
    return inputs.outputs[0].sub(inputs.float_outputs()[0]).square().mean();
  };
  Must(model.Train(training_, held_out_, {.loss = loss, .on_step = before_next}));
  EXPECT_EQ(compared, 2);
}

TEST_F(GpuTest, ACheckpointResumesExactlyAndOnTheCpuToo) {
  const std::filesystem::path checkpoint = folder_ / "run.checkpoint";
  const auto train = [&](at::Device device, bool resume, int64_t stop) {
    PreparedModel model = On(device, kLongRecipe);
    const TrainingReport report = Must(model.Train(
        training_, held_out_,
        {{}, checkpoint, resume, [&](const auto& progress) { return progress.steps != stop; }}));
    EXPECT_LT(report.best_held_out_loss, report.initial_held_out_loss);
    return BytesOf(model);
  };
  const std::string unbroken = train(at::kCUDA, false, 0);
  train(at::kCUDA, false, 250);
  const std::string midway = ReadBytes(checkpoint);
  EXPECT_TRUE(train(at::kCUDA, true, 0) == unbroken);
  WriteBytes(checkpoint, midway);
  train(at::kCPU, true, 0);
}

TEST_F(GpuTest, ValuesThatAreNotFiniteGetTheCpusErrors) {
  PreparedModel model = On(at::kCUDA, "training.loss = 'mse'");
  Must(model.Calibrate(training_));
  const std::string calibrated = BytesOf(model);
  training_.batches[3].targets = {Must(float_model_.Run(inputs_))[0].div(0)};
  EXPECT_THAT(ErrorOf(model.Train(training_, held_out_)),
              HasSubstr("step 3: the loss is inf: a target is not finite"));
  EXPECT_TRUE(BytesOf(model) == calibrated);

  training_.batches[2].inputs[0].slice(0, 7).mul_(2e38);
  const std::string error = ErrorOf(Prepare("").Calibrate(training_));
  EXPECT_THAT(error, HasSubstr("the batches: sample " +
                               std::to_string(2 * training_.batches[0].inputs[0].size(0) + 7)));
  EXPECT_EQ(ErrorOf(On(at::kCUDA, "").Calibrate(training_)), error);
}

TEST_F(GpuTest, OtherDevicesAreRefused) {
  const auto refusal = [&](at::Device device) {
    return ErrorOf(PreparedModel::Prepare(float_model_, {.device = device}));
  };
  EXPECT_THAT(refusal({at::kCUDA, 2}), HasSubstr("device 'cuda:2': there is no GPU 2"));
  EXPECT_THAT(refusal(at::kMeta), HasSubstr("on the CPU or on CUDA"));
}

}  // namespace
}  // namespace tare
