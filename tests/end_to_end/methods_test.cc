// The methods of post-training quantization, through the command line.
#include <string>
#include <vector>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kQuickBest = "extends = 'best'\ncalibration.reconstruction_steps = 200\n";

class MethodsTest : public TrainTest {
 protected:
  MethodsTest() {
    model_ = WritePerceptron(64);
    WriteNpz(unseen_, {{"x", RandomArray({1000, 8}, 1)}});
  }

  Json Calibrate(const std::string& recipe, Arguments more = {"--weight-bits", "2"}) const {
    more.insert(more.end(), {"--recipe", Recipe(recipe), "--eval-data", unseen_});
    return TareJson(Command("calibrate", more));
  }

  static double Sqnr(const Json& result) { return result["outputs"][0]["sqnr_db"]; }

  const std::filesystem::path unseen_ = folder_ / "unseen.npz";
};

TEST_F(MethodsTest, EachIsNearerToFloatOnUnseenData) {
  const double plain = Sqnr(Calibrate(""));
  EXPECT_GT(Sqnr(Calibrate("calibration.scale_search = true")), plain + 0.2);
  EXPECT_GT(Sqnr(Calibrate("calibration.gptq = true")), plain + 3);
  EXPECT_GT(Sqnr(Calibrate("calibration.compensation = true")), plain + 3);
  for (const std::string units : {"layers", "blocks"}) {
    EXPECT_GT(Sqnr(Calibrate("calibration = { reconstruction_steps = 200, reconstruction = '" +
                             units + "' }")),
              plain + 4)
        << units;
  }
}

TEST_F(MethodsTest, CompensationMakesUpForRoundedActivationsToo) {
  // The 64 features span little more than 8 directions, and the noise in the others can be dropped.
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w1", {8, 64}, -0.1f, 0.1f)
               .Node("MatMul", {"x", "w1"}, "first")
               .Node("Tanh", {"first"}, "a")
               .Random("w2", {64, 16})
               .Node("MatMul", {"a", "w2"}, "middle")
               .Node("Relu", {"middle"}, "b")
               .Random("w3", {16, 4})
               .Node("MatMul", {"b", "w3"}, "y")
               .Output("y")
               .Write();
  const Arguments narrow{"--activation-bits", "3"};
  EXPECT_GT(Sqnr(Calibrate("extends = 'int8'\ncalibration.compensation = true", narrow)),
            Sqnr(Calibrate("extends = 'int8'\ncalibration.gptq = true", narrow)) + 2);
}

TEST_F(MethodsTest, CompensationGivesEachChannelAZeroPointUnlessTheRecipeSaysSymmetric) {
  constexpr int64_t kChannels = 256;
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("lopsided", {8, kChannels}, -0.1f, 1)
               .Node("MatMul", {"x", "lopsided"}, "y")
               .Output("y")
               .Write();
  const std::string recipe =
      "extends = 'int8'\ncalibration.compensation = true\nrule = [{ name = 'y_node', weights.bits "
      "= 3 }]\n";
  const Json symmetric = Calibrate(recipe + "weights.grid = 'symmetric'", {});
  const Json shifted = Calibrate(recipe, {});
  // A symmetric grid wastes nearly half of its steps on such weights.
  EXPECT_GT(Sqnr(shifted), Sqnr(symmetric) + 4);
  EXPECT_EQ(shifted["mismatches"], 0);
  EXPECT_NEAR(shifted["quantized"]["bytes"].get<double>(),
              symmetric["quantized"]["bytes"].get<double>() + kChannels, 96);
}

TEST_F(MethodsTest, TrainingWithASearchedRecipeKeepsItsSize) {
  const Json plain = Calibrate("", {"--weight-bits", "3"});
  const Json searched = Calibrate("", {"--max-size", plain["quantized"]["bytes"].dump()});
  const Json trained =
      TareJson(Command("train", {"--recipe", quantized_.string() + ".toml", "--epochs", "1"}));
  EXPECT_LE(trained["quantized"]["bytes"], searched["quantized"]["bytes"]);
}

TEST_F(MethodsTest, OnALargeModelReconstructionGivesWayToCompensation) {
  // 820 million multiply-adds for a sample.
  model_ = TestModel()
               .Input("x", {1, 3100, 8})
               .Random("w1", {8, 512})
               .Node("MatMul", {"x", "w1"}, "first")
               .Node("Relu", {"first"}, "a")
               .Random("w2", {512, 512})
               .Node("MatMul", {"a", "w2"}, "middle")
               .Node("Relu", {"middle"}, "b")
               .Random("w3", {512, 4})
               .Node("MatMul", {"b", "w3"}, "y")
               .Output("y")
               .Write();
  WriteNpz(data_, {{"x", RandomArray({2, 3100, 8}, 0)}});
  const std::string recipe = "extends = 'best'\nquality.repair = false";
  std::vector<std::string> names;
  const Json result = TareJson(Command("calibrate", {"--recipe", Recipe(recipe)}));
  for (const Json& method : result["methods"]) {
    if (method["name"] != "equalization") names.push_back(method["name"]);
  }
  EXPECT_THAT(names, ElementsAre("bias_correction", "compensation"));
}

TEST_F(MethodsTest, HeadroomWidensARangeAndSixteenBitsHaveItByDefault) {
  const auto step = [&](const std::string& recipe) -> double {
    Calibrate(recipe, {});
    return TareJson({"inspect", quantized_})["inputs"][0]["scale"];
  };
  // The inputs run from -1 to 1.
  EXPECT_NEAR(step("activations.headroom = 1.5") * 255, 3, 0.02);
  EXPECT_NEAR(step("activations.bits = 16") * 65535, 8, 0.05);
}

TEST_F(MethodsTest, BestKeepsAMethodOnlyIfTheHeldOutErrorFalls) {
  const Arguments narrow{"--weight-bits", "2", "--activation-bits", "4"};
  const Json best = Calibrate(kQuickBest, narrow);
  const std::string file = ReadBytes(quantized_);
  std::vector<std::string> names;
  for (const Json& method : best["methods"]) {
    if (method["name"] != "equalization") names.push_back(method["name"]);
    EXPECT_EQ(method["kept"], method["error_after"] < method["error_before"]) << method;
  }
  EXPECT_THAT(names, ElementsAre("bias_correction", "scale_search", "gptq", "compensation",
                                 "reconstruction"));
  EXPECT_EQ(best["mismatches"], 0);
  Calibrate(kQuickBest, narrow);
  EXPECT_TRUE(ReadBytes(quantized_) == file);
  EXPECT_GT(Sqnr(best), Sqnr(Calibrate("", narrow)) + 4);
}

TEST_F(MethodsTest, AMethodThatIsDroppedLeavesNoTrace) {
  // A single step only disturbs the scales and biases.
  const std::string judged = "[calibration]\nheld_out = 0.5\n";
  const Json result = Calibrate(judged + "reconstruction = 'layers'\nreconstruction_steps = 1", {});
  ASSERT_EQ(result["methods"].back()["kept"], false) << result["methods"];
  const std::string file = ReadBytes(quantized_);
  Calibrate(judged, {});
  EXPECT_TRUE(ReadBytes(quantized_) == file);
}

TEST_F(MethodsTest, OneSampleIsEnoughAndNothingIsJudged) {
  const Json result = Calibrate(kQuickBest, {"--samples", "1"});
  EXPECT_EQ(result["methods"].back(), (Json{{"name", "reconstruction"}, {"kept", true}}));
}

TEST_F(MethodsTest, TrainingStartsFromTheResult) {
  const auto start_of = [&](const std::string& recipe) {
    return TareJson(Command("train", {"--recipe", Recipe(recipe), "--weight-bits", "2", "--epochs",
                                      "1"}))["initial_held_out_loss"]
        .get<double>();
  };
  EXPECT_LT(start_of(kQuickBest), start_of("") / 2);
}

TEST_F(MethodsTest, GradualRoundingImprovesOnLearnedCodesAndResumesExactly) {
  const Arguments train =
      Command("train", {"--recipe", Recipe(kQuickBest), "--weight-bits", "2", "--epochs", "12"});
  const Json result = TareJson(train);
  EXPECT_LT(result["best_held_out_loss"], result["initial_held_out_loss"]);
  const std::string unbroken = ReadBytes(quantized_);
  ASSERT_EQ(Start(kTare, train, {checkpoint_}).status, 130);
  Arguments resume = train;
  resume.emplace_back("--resume");
  TareJson(resume);
  EXPECT_TRUE(ReadBytes(quantized_) == unbroken);
}

TEST_F(MethodsTest, TrainingGoesOnFromAnEqualizedFile) {
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w1", {8, 4})
               .Floats("sizes", {4}, {0.02f, 0.1f, 3, 30})
               .Node("MatMul", {"x", "w1"}, "even")
               .Node("Mul", {"even", "sizes"}, "uneven")
               .Node("HardSwish", {"uneven"}, "a")
               .Floats("w2", {4, 2}, {50, -50, 10, 10, 0.3f, -0.3f, 0.03f, 0.03f})
               .Node("MatMul", {"a", "w2"}, "b")
               .Node("Tanh", {"b"}, "c")
               .Random("w3", {2, 2})
               .Node("MatMul", {"c", "w3"}, "y")
               .Output("y")
               .Write();
  const double uneven =
      Sqnr(Calibrate("extends = 'int8'\ncalibration.equalization = false", {"--floor", "0"}));
  const double equalized = Sqnr(Calibrate("extends = 'int8'", {}));
  EXPECT_GT(equalized, uneven + 10);
  const std::filesystem::path init = folder_ / "init.tare";
  std::filesystem::rename(quantized_, init);
  const Arguments train =
      Command("train", {"--init", init, "--epochs", "1", "--eval-data", unseen_});
  EXPECT_GT(Sqnr(TareJson(train)), equalized - 0.5);
  EXPECT_THAT(Refusal(Command("train", {"--init", init, "--recipe",
                                        Recipe("training.distill_tensors = ['a']")})),
              HasSubstr("was equalized"));
}

TEST_F(MethodsTest, TransformersAndModelsWithSeveralOutputsTakeThemToo) {
  for (const std::string name : {"gpt", "bert", "llama_cached", "detector"}) {
    for (const std::string mode : {"off", "per-row"}) {
      if (name == "detector" && mode != "off") continue;
      const std::string stem = "tests/end_to_end/testdata/" + name;
      const auto sqnr = [&](const std::string& keys) {
        return Sqnr(TareJson({"calibrate", stem + ".onnx", "--data", stem + "_inputs.npz", "-o",
                              quantized_, "--threads", "1", "--weight-bits", "3", "--recipe",
                              Recipe("extends = 'int8'\nweights.block_size = 0\ndynamic.mode = '" +
                                     mode + "'\n[calibration]\n" + keys)}));
      };
      EXPECT_GT(sqnr("scale_search = true\ngptq = true\nreconstruction = "
                     "'blocks'\nreconstruction_steps = 30"),
                sqnr(""))
          << name << ", " << mode;
    }
  }
}

TEST_F(MethodsTest, TheyNeedDataAndOneWorker) {
  EXPECT_THAT(Refusal({"calibrate", model_, "-o", quantized_, "--recipe",
                       Recipe("extends = 'dynamic'\ncalibration.gptq = true")}),
              HasSubstr("--data is required for"));
  EXPECT_THAT(Refusal(Command("calibrate", {"--recipe", "best", "--workers", "2"})),
              HasSubstr("run on one worker"));
}

}  // namespace
}  // namespace tare
