#include <cmath>

#include "tests/end_to_end/training_fixture.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

TEST_F(TrainTest, BeatsCalibrationWithoutLabelsAndRepeatsItsFile) {
  const Arguments narrow{
      "--weight-bits", "2",   "--activation-bits", "4",
      "--eval-data",   data_, "--recipe",          Recipe("training.epochs = 5")};
  const Json calibrated = TareJson(Command("calibrate", narrow));
  const Json trained = TareJson(Command("train", narrow));
  EXPECT_GT(trained.at("outputs")[0].at("sqnr_db").get<double>(),
            calibrated.at("outputs")[0].at("sqnr_db").get<double>() + 1);
  EXPECT_EQ(trained.at("loss"), "distill-kl");
  EXPECT_EQ(trained.at("held_out_samples"), 50);
  EXPECT_GT(trained.at("median_step_ms"), 0);
  EXPECT_EQ(trained.at("mismatches"), 0);
  EXPECT_FALSE(fs::exists(checkpoint_));

  const std::string first = ReadBytes(quantized_);
  const Outcome again = Tare(Command("train", narrow));
  EXPECT_TRUE(ReadBytes(quantized_) == first);
  EXPECT_THAT(again.out, ContainsRegex("loss .distill-kl. fell from .*W2A4"));
  EXPECT_THAT(again.err, HasSubstr("epoch 5/5: loss "));
}

TEST_F(TrainTest, FewSamplesWithoutLabelsAreEnoughForAModelThatIsNoClassifier) {
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w1", {8, 16})
               .Node("MatMul", {"x", "w1"}, "first")
               .Node("Relu", {"first"}, "a")
               .Random("w2", {16, 16}, -0.5f, 0.5f)
               .Node("MatMul", {"a", "w2"}, "middle")
               .Node("Relu", {"middle"}, "b")
               .Random("w3", {16, 4}, -0.5f, 0.5f)
               .Node("MatMul", {"b", "w3"}, "y")
               .Output("y")
               .Write();
  const fs::path unseen = folder_ / "unseen.npz";
  WriteNpz(unseen, {{"x", RandomArray({500, 8}, 1)}});
  WriteNpz(data_, {{"x", RandomArray({100, 8})}});
  const Arguments narrow{"--weight-bits", "2", "--eval-data", unseen};
  const Json calibrated = TareJson(Command("calibrate", narrow));
  const Json trained = TareJson(Command("train", narrow));
  EXPECT_EQ(trained.at("loss"), "distill-quality");
  EXPECT_EQ(trained.at("augmented"), true);
  EXPECT_EQ(trained.at("methods").back().at("name"), "compensation");
  EXPECT_GT(trained.at("steps"), 1000);
  EXPECT_LT(trained.at("best_held_out_loss"), trained.at("initial_held_out_loss"));
  EXPECT_GT(trained.at("outputs")[0].at("sqnr_db").get<double>(),
            calibrated.at("outputs")[0].at("sqnr_db").get<double>() + 3);
}

TEST_F(TrainTest, AScalarScoreARareColumnAndARootOfZeroAllTrain) {
  // Only where x is near 1 throughout does the last column leave 0.
  std::vector<float> last(32);
  for (size_t i = 0; i < last.size(); ++i) last[i] = i % 4 == 3 ? 1 : static_cast<float>(i % 5) - 2;
  model_ = TestModel()
               .Input("x", {1, 8})
               .Floats("w", {8, 4}, last)
               .Floats("b", {4}, {9, 9, 9, -4})
               .Node("Gemm", {"x", "w", "b"}, "first")
               .Node("Relu", {"first"}, "y")
               .Node("Sqrt", {"y"}, "root")
               .Random("v", {4, 1})
               .Node("MatMul", {"root", "v"}, "logit")
               .Node("Squeeze", {"logit"}, "scalar")
               .Node("Sigmoid", {"scalar"}, "score")
               .Output("y")
               .Output("score")
               .Write();
  const Outcome outcome =
      Tare(Command("train", {"--epochs", "1", "--recipe",
                             Recipe("training = { held_out = 0.01, augment = false }")}));
  const std::string_view before = "epoch 1/1: loss ";
  EXPECT_LT(std::stod(outcome.err.substr(outcome.err.find(before) + before.size())), 0.1)
      << outcome.err;
}

TEST_F(TrainTest, ARunThatKeepsItsStartSaysWhatWouldHelp) {
  const Outcome outcome = Tare(Command("train", {"--weight-bits", "4", "--epochs", "1", "--recipe",
                                                 Recipe("training.learning_rate = 5")}));
  EXPECT_THAT(outcome.err, HasSubstr("training for up to 30 steps, which should take"));
  EXPECT_THAT(outcome.out,
              HasSubstr("the untrained model was kept.\nLower training.learning_rate"));
  EXPECT_THAT(outcome.out, HasSubstr("Measured on the 50 held-out samples that chose the epoch"));
}

TEST_F(TrainTest, ASmallGainOnOneSampleIsTakenForChance) {
  WriteNpz(data_, {{"x", RandomArray({5, 8})}});
  int doubted = 0;
  for (const char* seed : {"0", "1", "2", "3", "4", "5"}) {
    const Arguments narrow{"--weight-bits", "4", "--seed", seed, "--recipe"};
    const auto train = [&](const char* recipe) {
      Arguments command = Command("train", narrow);
      command.emplace_back(Recipe(recipe));
      return Tare(command).out;
    };
    if (train("training.steps = 60").find("that gain may be chance") == std::string::npos) continue;
    ++doubted;
    const std::string kept = ReadBytes(quantized_);
    train("training = { steps = 60, learning_rate = 50 }");
    EXPECT_TRUE(ReadBytes(quantized_) == kept) << seed;
  }
  EXPECT_GT(doubted, 0);
}

TEST_F(TrainTest, FlagsOverrideTheRecipeAndInspectShowsWhatEachLayerGot) {
  const fs::path recipe = Recipe(
      "weights.bits = 2\nactivations = { bits = 5, method = 'ste' }\ntraining.epochs = 9\n"
      "[[rule]]\nname = 'last*'\nweights.bits = 6\n");
  const Json trained = TareJson(Command(
      "train", {"--recipe", recipe, "--weight-bits", "3", "--epochs", "2", "--batch-size", "100"}));
  EXPECT_EQ(trained.at("steps"), 2 * 10);
  const Json planned = TareJson({"inspect", model_, "--recipe", recipe, "--weight-bits", "3"});
  for (const Json& inspected : {TareJson({"inspect", quantized_}), planned}) {
    const Json& layers = inspected.at("layers");
    EXPECT_EQ(layers[0].at("weight_bits"), 8);
    EXPECT_EQ(layers[1].at("weight_bits"), 3);
    EXPECT_EQ(layers[1].at("activation_bits"), 5);
    EXPECT_EQ(layers[2].at("weight_bits"), 6);
  }
  EXPECT_THAT(Tare({"inspect", model_, "--recipe", recipe}).out,
              ContainsRegex("activations +a +5 +uniform +mse +ste"));
}

TEST_F(TrainTest, ALayerKeptInFloatIsExact) {
  const Outcome outcome = Tare(
      Command("train", {"--recipe", Recipe("[[rule]]\nname = 'middle_node'\nkeep_float = true")}));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("int8 and float"), HasSubstr("differ in 0 of")));
  const Json inspected = TareJson({"inspect", quantized_});
  EXPECT_EQ(inspected.at("exact"), true);
  EXPECT_EQ(inspected.at("float_ops"), 1);
  EXPECT_FALSE(inspected.at("outputs")[0].contains("tolerance"));
}

TEST_F(TrainTest, WhatTheDeviceCannotRunIsOnlySimulated) {
  Arguments wide{"--weight-bits", "12", "--activation-bits", "16"};
  EXPECT_THAT(Refusal(Command("train", wide)), HasSubstr("--simulate-only"));
  wide.emplace_back("--simulate-only");
  const Json answer = TareJson(Command("train", wide));
  EXPECT_GT(answer.at("outputs")[0].at("sqnr_db"), 55) << "beyond what 8 bits can give";
  EXPECT_EQ(TareJson({"inspect", quantized_}).at("simulate_only"), true);
  TareJson({"run", quantized_, "--data", data_, "-o", outputs_, "--engine", "sim"});
  EXPECT_THAT(Refusal({"run", quantized_, "--data", data_, "-o", outputs_}),
              HasSubstr("--engine sim"));
}

TEST_F(TrainTest, CtrlCSavesACheckpointThatResumesToTheSameFile) {
  Arguments command = Command("train", {"--weight-bits", "2", "--epochs", "60"});
  TareJson(command);
  const std::string unbroken = ReadBytes(quantized_);
  fs::remove(quantized_);

  const Outcome stopped = Start(kTare, command, {checkpoint_});
  EXPECT_EQ(stopped.status, 130);
  EXPECT_THAT(stopped.out, HasSubstr("add --resume"));
  EXPECT_FALSE(fs::exists(quantized_));
  EXPECT_THAT(Refusal(command), HasSubstr("pass --resume"));

  command.emplace_back("--resume");
  WriteNpz(data_, {{"x", RandomArray({1000, 8}, 1)}});
  EXPECT_THAT(Refusal(command), HasSubstr("different data"));
  WriteNpz(data_, {{"x", samples_}});
  TareJson(command);
  EXPECT_TRUE(ReadBytes(quantized_) == unbroken);
}

TEST_F(TrainTest, InitStartsFromAFileOfTheSameModel) {
  const fs::path init = folder_ / "init.tare";
  TareJson({"calibrate", model_, "--data", data_, "-o", init, "--weight-bits", "3"});
  const fs::path harmful = Recipe("training.learning_rate = 50");
  EXPECT_EQ(TareJson(Command("train", {"--init", init, "--recipe", harmful})).at("best_epoch"), 0);
  EXPECT_TRUE(ReadBytes(quantized_) == ReadBytes(init));
  for (const fs::path& other : {WritePerceptron(9), WritePerceptron(16, 50)}) {
    EXPECT_THAT(Refusal({"train", other, "--data", data_, "-o", quantized_, "--init", init}),
                HasSubstr("init.tare: it was not made from this float model"));
  }
}

TEST_F(TrainTest, InitTakesARepairedFileAndIsJudgedOnSamplesThatItWasNotFittedTo) {
  // Training would hold out 32, but calibration leaves out only 20.
  WriteNpz(data_, {{"x", RandomArray({200, 8})}});
  const fs::path init = folder_ / "init.tare";
  const Arguments narrow{"--weight-bits", "3", "--recipe", Recipe("calibration.held_out = 0.1")};
  Arguments calibrate{"calibrate", model_, "--data", data_, "-o", init, "--floor", "90"};
  calibrate.insert(calibrate.end(), narrow.begin(), narrow.end());
  EXPECT_THAT(Tare(calibrate).out,
              AllOf(HasSubstr("float for"), HasSubstr("Measured on 20 unseen samples")));
  Arguments train = Command("train", narrow);
  train.insert(train.end(), {"--init", init, "--epochs", "1"});
  EXPECT_EQ(TareJson(train).at("held_out_samples"), 20);
}

TEST_F(TrainTest, ARunSurvivesBadEvaluationData) {
  Array bad = samples_;
  bad.values.back() = NAN;
  WriteNpz(outputs_, {{"x", bad}});
  EXPECT_THAT(Refusal(Command("train", {"--eval-data", outputs_})), HasSubstr("add --resume"));
  EXPECT_THAT(Refusal(Command("train", {})), HasSubstr("pass --resume"));
  EXPECT_EQ(TareJson(Command("train", {"--resume", "--floor", "0"})).at("median_step_ms"), 0);
}

TEST_F(TrainTest, ARegressionOfOneLayerLearnsAVectorOfTargetsAtEightBits) {
  const fs::path model = TestModel()
                             .Input("x", {1, 8})
                             .Random("w", {8, 1})
                             .Node("MatMul", {"x", "w"}, "y")
                             .Output("y")
                             .Write();
  WriteNpz(data_, {{"x", samples_}, {"y", {{1000}, std::vector<float>(1000)}}});
  const Outcome outcome = Tare(
      {"train", model, "--data", data_, "-o", quantized_, "--loss", "mse", "--weight-bits", "4"});
  EXPECT_THAT(outcome.out, HasSubstr("the loss (mse) fell"));
  EXPECT_THAT(outcome.err, HasSubstr("warning: no layer is narrowed"));
}

TEST_F(TrainTest, BadUsageIsExplainedBeforeAnyWork) {
  const struct {
    Arguments arguments;
    const char* want;
  } cases[] = {
      {{"--loss", "cross-entropy"}, "labels"},
      {{"--resume"}, "there is no checkpoint to resume"},
      {{"--checkpoint", quantized_}, "name the same file"},
      {{"--checkpoint", data_}, "this is not a checkpoint"},
      {{"--weight-bits", "1"}, "--weight-bits"},
      {{"--recipe", "best-ever"}, "megengine"},
      {{"--observer", "median"}, "moving-average"},
      {{"--init", model_}, ".tare"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(Refusal(Command("train", c.arguments)), HasSubstr(c.want));
  }
}

TEST_F(TrainTest, TheExampleTrainsWithItsOwnParts) {
  const fs::path raw = folder_ / "samples.f32";
  WriteBytes(raw,
             {reinterpret_cast<const char*>(samples_.values.data()), 4 * samples_.values.size()});
  const Outcome outcome = Start("examples/extend", {model_, raw, quantized_});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(TareJson({"inspect", quantized_}).at("precision"), "W4A4");
  const size_t comma = outcome.out.find(',');
  EXPECT_LT(std::stod(outcome.out.substr(comma + 1)),
            std::stod(outcome.out.substr(outcome.out.find(':') + 1)));
}

TEST_F(TrainTest, HeldOutSamplesShapeNoRange) {
  // Of two samples, one is held out, so only one of these runs may calibrate on the large one.
  std::vector<double> scales;
  for (const size_t large : {0, 8}) {
    Array two = RandomArray({2, 8});
    two.values[large] = 100;
    WriteNpz(data_, {{"x", two}});
    TareJson(Command("train", {"--epochs", "1", "--observer", "minmax"}));
    scales.push_back(TareJson({"inspect", quantized_})["inputs"][0]["scale"]);
  }
  EXPECT_LT(std::min(scales[0], scales[1]), 2.5 / 255);
  EXPECT_GT(std::max(scales[0], scales[1]), 80.0 / 255);
}

}  // namespace
}  // namespace tare
