#include <algorithm>
#include <cfloat>
#include <cmath>
#include <fstream>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

using WorkersTest = TrainTest;

// Follows the youngest child down to a worker.
pid_t LastDescendant(pid_t process) {
  pid_t youngest = process;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    pid_t id = 0;
    pid_t parent = 0;
    std::string skipped;
    std::ifstream(entry.path() / "stat") >> id >> skipped >> skipped >> parent;
    if (parent == process) youngest = id;
  }
  return youngest == process ? process : LastDescendant(youngest);
}

TEST_F(WorkersTest, CalibrationFindsTheGridsOfOneWorker) {
  // Of 34 samples the last batch has two, so the third worker has no part in it.
  for (const auto& [observer, samples] :
       {std::pair("mse", "1000"), {"moving-average", "34"}, {"minmax", "1"}}) {
    const auto layers = [&](const char* workers) {
      TareJson(Command("calibrate", {"--activation-bits", "4", "--observer", observer, "--samples",
                                     samples, "--workers", workers, "--floor", "0"}));
      return TareJson({"inspect", quantized_}).at("layers");
    };
    const Json want = layers("1");
    const Json got = layers("3");
    for (size_t i = 0; i < want.size(); ++i) {
      const double scale = want[i].at("output").at("scale");
      // Float sums depend on the size of the batch in their last bits.
      EXPECT_NEAR(got[i].at("output").at("scale"), scale, 1e-4 * scale) << observer << i;
      EXPECT_EQ(got[i].at("output").at("zero_point"), want[i].at("output").at("zero_point"));
    }
  }
}

TEST_F(WorkersTest, AllStartFromTheLeadersCompensationAndAnyNumberResumes) {
  const auto start = [&](const char* workers, const std::string& keys,
                         const Arguments& more) -> double {
    // Compensation serves the outputs, even at the cost of the features.
    const fs::path recipe = Recipe("training = { epochs = 1, feature_weight = 0 }\n" + keys);
    Arguments command =
        Command("train", {"--weight-bits", "3", "--recipe", recipe, "--workers", workers});
    command.insert(command.end(), more.begin(), more.end());
    return TareJson(command).at("initial_held_out_loss");
  };
  const fs::path kept = folder_ / "run.checkpoint";
  const double want = start("1", "", {"--checkpoint", kept});
  EXPECT_NEAR(start("3", "", {}), want, 0.1 * want);
  EXPECT_GT(start("3", "calibration.compensation = false", {}), 1.3 * want);
  EXPECT_EQ(start("2", "", {"--checkpoint", kept, "--resume"}), want);
}

// In float nothing rounds, so the runs can be compared closely. SGD, unlike Adam, would show a
// gradient of the wrong size. The last batch has two samples.
TEST_F(WorkersTest, TheGradientIsThatOfTheWholeBatch) {
  Array labels{{1000}};
  for (size_t i = 0; i < 1000; ++i) labels.values.push_back(samples_.values[8 * i] > 0 ? 1 : 0);
  WriteNpz(data_, {{"x", samples_}, {"labels", labels, "<i8"}});
  const fs::path recipe = Recipe(
      "[training]\noptimizer = 'sgd'\nloss = 'cross-entropy'\nlearning_rate = 0.05\nepochs = 1\n"
      "batch_size = 79\n[[rule]]\nkeep_float = true");
  const Json want = TareJson(Command("train", {"--recipe", recipe}));
  const Json got = TareJson(Command("train", {"--recipe", recipe, "--workers", "3"}));
  EXPECT_EQ(got.at("steps"), want.at("steps"));
  const double initial = want.at("initial_held_out_loss");
  const double best = want.at("best_held_out_loss");
  EXPECT_NEAR(got.at("initial_held_out_loss"), initial, 1e-5);
  EXPECT_NEAR(got.at("best_held_out_loss"), best, 0.01 * (initial - best));
}

TEST_F(WorkersTest, AnErrorOnOneWorkerEndsAll) {
  Array bad = RandomArray({32, 8});
  // The second worker's half of the batch overflows.
  std::fill(bad.values.begin() + 128, bad.values.end(), FLT_MAX);
  WriteNpz(data_, {{"x", bad}});
  // For equalization, the leader too would run those samples.
  const fs::path recipe = Recipe("extends = 'int8'\ncalibration.equalization = false");
  EXPECT_THAT(Refusal(Command("calibrate", {"--workers", "2", "--recipe", recipe})),
              testing::ContainsRegex("error: worker 1: .*sample 16"));
  EXPECT_FALSE(fs::exists(quantized_));
}

TEST_F(WorkersTest, EveryAccidentLeavesACheckpointThatResumesToTheSameFile) {
  const auto command = [&](const Arguments& more) {
    Arguments all =
        Command("train", {"--recipe", "megengine-low-bit", "--epochs", "30", "--workers", "2"});
    all.insert(all.end(), more.begin(), more.end());
    return all;
  };
  TareJson(command({}));
  const std::string unbroken = ReadBytes(quantized_);
  const auto signalling = [&](int signal) {
    return Accident{checkpoint_, [signal](pid_t tare) { kill(LastDescendant(tare), signal); }};
  };
  const struct {
    Accident accident;
    const char* timeout;
    int status;
    const char* message;
  } cases[] = {
      {{checkpoint_}, "600", 130, "stopping after the next step"},
      {signalling(SIGKILL), "600", 1, "a worker died"},
      {signalling(SIGSTOP), "8", 1, "has been silent for 8 s"},
  };
  for (const auto& c : cases) {
    fs::remove(quantized_);
    const Outcome outcome = Start(kTare, command({"--timeout", c.timeout}), c.accident);
    EXPECT_EQ(outcome.status, c.status) << c.message;
    EXPECT_THAT(outcome.err, HasSubstr(c.message));
    EXPECT_FALSE(fs::exists(quantized_));
    TareJson(command({"--resume"}));
    EXPECT_TRUE(ReadBytes(quantized_) == unbroken) << c.message;
  }
}

}  // namespace
}  // namespace tare
