// The default result meets the quality floor, or the command fails.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class RepairTest : public TrainTest {
 protected:
  // A price near 1,000 and a share below 1: y = (1000 + 40 a, 0.5 + 0.1 b), for the first two of x.
  RepairTest() {
    std::vector<float> identity(64);
    for (size_t i = 0; i < identity.size(); i += 9) identity[i] = 1;
    std::vector<float> last(16);
    last[0] = 40;
    last[3] = 0.1f;
    model_ = TestModel()
                 .Input("x", {1, 8})
                 .Floats("identity", {8, 8}, identity)
                 .Floats("two", {8}, std::vector<float>(8, 2))
                 .Node("Gemm", {"x", "identity", "two"}, "first")
                 .Node("Relu", {"first"}, "a")
                 .Floats("w", {8, 2}, last)
                 .Floats("b", {2}, {920, 0.3f})
                 .Node("Gemm", {"a", "w", "b"}, "y")
                 .Output("y")
                 .Write();
    WriteNpz(unseen_, {{"x", test_}});
  }

  // Of the written model's share, about its mean, on samples that it has not seen.
  double ShareDb() const {
    TareJson({"run", quantized_, "--data", unseen_, "-o", outputs_});
    const std::vector<float> y = ReadNpzArray(outputs_, "y").values;
    double signal = 0;
    double noise = 0;
    for (size_t i = 0; i < y.size() / 2; ++i) {
      const double deviation = 0.1 * test_.values[8 * i + 1];
      signal += deviation * deviation;
      noise += std::pow(y[2 * i + 1] - 0.5 - deviation, 2);
    }
    return 10 * std::log10(signal / noise);
  }

  Json Layer(const std::string& name) const {
    const Json layers = TareJson({"inspect", quantized_}).at("layers");
    return *std::find_if(layers.begin(), layers.end(),
                         [&](const Json& layer) { return layer["name"] == name; });
  }

  const Array test_ = RandomArray({200, 8}, 1);
  const std::filesystem::path unseen_ = folder_ / "unseen.npz";
};

TEST_F(RepairTest, OnlyTheLayerAtFaultIsRaisedAndTheFileRepeats) {
  const Json result = TareJson(Command("calibrate", {}));
  EXPECT_GT(ShareDb(), 30);
  EXPECT_EQ(result["repair"]["float_result"], Json::array({"y_node"}));
  EXPECT_EQ(Layer("y_node").at("activation_bits"), 8);
  EXPECT_EQ(result["quality"]["unseen"], true);
  EXPECT_THAT(result["warnings"], testing::IsEmpty());

  const std::string file = ReadBytes(quantized_);
  EXPECT_THAT(
      Tare(Command("calibrate", {})).out,
      testing::AllOf(HasSubstr("column 1 is off"), HasSubstr("a float result for 'y_node'")));
  EXPECT_TRUE(ReadBytes(quantized_) == file);
}

TEST_F(RepairTest, AModelThatIsGoodInInt8StaysAsItIs) {
  model_ = WritePerceptron(16);
  const Json result = TareJson(Command("calibrate", {"--report", folder_ / "report.html"}));
  EXPECT_FALSE(result.contains("repair"));
  EXPECT_THAT(result["report"]["suggestions"], testing::IsEmpty());
  const std::string file = ReadBytes(quantized_);
  TareJson(Command("calibrate", {"--recipe", "int8"}));
  EXPECT_TRUE(ReadBytes(quantized_) == file);
}

TEST_F(RepairTest, PlainInt8IsWrittenWithAWarning) {
  const Json result = TareJson(Command("calibrate", {"--recipe", "int8"}));
  EXPECT_LT(ShareDb(), 3);
  EXPECT_EQ(result["precision"], "int8");
  EXPECT_THAT(result["warnings"].dump(), HasSubstr("column 1 is off"));
}

TEST_F(RepairTest, TheFloorMoves) {
  TareJson(Command("calibrate", {"--floor", "60"}));
  EXPECT_GT(ShareDb(), 60);
  EXPECT_FALSE(TareJson(Command("calibrate", {"--floor", "-60"})).contains("repair"));
  EXPECT_THAT(Refusal(Command("calibrate", {"--floor", "nan"})), HasSubstr("quality.floor"));
}

TEST_F(RepairTest, AFloorOutOfReachLeavesTheEarlierFileAlone) {
  // A sine of such numbers turns the last bit of a sum into noise.
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w", {8, 4}, -1e7f, 1e7f)
               .Node("MatMul", {"x", "w"}, "large")
               .Node("Softmax", {"x"}, "p")
               .Node("MatMul", {"p", "w"}, "larger")
               .Node("Add", {"large", "larger"}, "sum")
               .Node("Sin", {"sum"}, "y")
               .Output("y")
               .Write();
  TareJson(Command("calibrate", {"--floor=-120"}));
  const std::string earlier = ReadBytes(quantized_);
  for (const char* command : {"calibrate", "train"}) {
    const Outcome outcome = Tare(Command(command, {}));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("no precision meets the quality floor of 20 dB"));
    EXPECT_TRUE(ReadBytes(quantized_) == earlier);
  }
}

TEST_F(RepairTest, AResultThatIsMostlyFloatSaysSoFirst) {
  model_ = WritePerceptron(16);
  EXPECT_THAT(Tare(Command("calibrate", {"--floor", "90"})).out,
              testing::StartsWith("This model is mostly float"));
}

TEST_F(RepairTest, WhatTheUserChoseStaysAndTheRestIsRepaired) {
  const std::filesystem::path recipe = Recipe("[[rule]]\nname = 'y_node'\nweights.bits = 4");
  TareJson(Command("calibrate", {"--recipe", recipe, "--floor", "50"}));
  EXPECT_EQ(Layer("y_node")["weight_bits"], 4);
  EXPECT_GT(ShareDb(), 30);

  const Json fixed = TareJson(Command("calibrate", {"--activation-bits", "8"}));
  EXPECT_EQ(fixed["precision"], "int8");
  EXPECT_THAT(fixed["warnings"], testing::SizeIs(1));
}

TEST_F(RepairTest, BesideNarrowWeightsTheLastLayerMayBeRaised) {
  // The second column needs a small weight, which 8 bits lose beside one that no input reaches.
  std::vector<float> last(16);
  last[0] = last[15] = 1;
  last[3] = 0.002f;
  std::vector<float> identity(64);
  for (size_t i = 0; i + 1 < identity.size(); i += 9) identity[i] = 1;
  model_ = TestModel()
               .Input("x", {1, 8})
               .Floats("w1", {8, 8}, identity)
               .Node("MatMul", {"x", "w1"}, "first")
               .Node("Tanh", {"first"}, "a")
               .Floats("w2", {8, 8}, identity)
               .Node("MatMul", {"a", "w2"}, "middle")
               .Node("Tanh", {"middle"}, "b")
               .Floats("w3", {8, 2}, last)
               .Node("MatMul", {"b", "w3"}, "y")
               .Output("y")
               .Write();
  EXPECT_GT(TareJson(Command("calibrate", {"--weight-bits", "4"}))["quality"]["db"], 15);
  EXPECT_EQ(Layer("middle_node").at("weight_bits"), 4);
}

TEST_F(RepairTest, BesideChosenBitsTheSlowMethodsAreNotDropped) {
  model_ = WritePerceptron(16);
  const Json result =
      TareJson(Command("calibrate", {"--weight-bits", "3", "--floor", "120", "--recipe",
                                     Recipe("calibration.gptq = true")}));
  EXPECT_EQ(result["methods"].back()["name"], "gptq");
}

TEST_F(RepairTest, AChoiceThatIsNoBetterThanAConstantFails) {
  model_ = TestModel()
               .Input("x", {1, 8})
               .Floats("far", {}, {1e4})
               .Node("Add", {"x", "far"}, "y")
               .Output("y")
               .Write();
  const Outcome outcome = Tare(Command("calibrate", {"--recipe", "int8"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no better than a constant"));
  EXPECT_FALSE(std::filesystem::exists(quantized_));
  TareJson(Command("calibrate", {"--recipe", "int8", "--floor", "0"}));
}

TEST_F(RepairTest, TrainingAndTheSearchStartFromTheSameChoice) {
  const Arguments train = Command("train", {"--epochs", "1", "--checkpoint", checkpoint_});
  EXPECT_EQ(TareJson(train)["repair"]["float_result"], Json::array({"y_node"}));
  EXPECT_GT(ShareDb(), 20);
  const std::string trained = ReadBytes(quantized_);
  Arguments resumed = train;
  resumed.emplace_back("--resume");
  TareJson(resumed);
  EXPECT_TRUE(ReadBytes(quantized_) == trained);
  resumed.insert(resumed.end(), {"--observer", "minmax"});
  EXPECT_THAT(Refusal(resumed), HasSubstr("a different recipe"));

  TareJson(Command("calibrate", {"--max-size", "1MB"}));
  EXPECT_GT(ShareDb(), 20);
}

TEST_F(RepairTest, TheUserMaySayWhatAnOutputIs) {
  EXPECT_FALSE(TareJson(Command("calibrate", {"--output-kind", "y=ignored"})).contains("repair"));
  const Json result =
      TareJson(Command("calibrate", {"--recipe", Recipe("quality.pixels = ['y']")}));
  EXPECT_EQ(result["quality"]["outputs"][0]["kind"], "pixels");
  EXPECT_THAT(Refusal(Command("calibrate", {"--output-kind", "z=values"})),
              HasSubstr("matches no output; they are"));
  EXPECT_THAT(Refusal(Command("calibrate", {"--output-kind", "y=price"})),
              HasSubstr("values, classes"));
  EXPECT_THAT(
      Refusal(Command("calibrate", {"--output-kind", "y=values", "--output-kind", "*=scores"})),
      HasSubstr("both values and scores"));
}

TEST_F(RepairTest, SamplesAtTheWrongScaleAreNamedAndSetNoRange) {
  Array samples = RandomArray({64, 8});
  for (size_t i = 0; i < 8; ++i) {
    samples.values[56 + i] *= 255;
    samples.values[160 + i] /= 255;
  }
  WriteNpz(data_, {{"x", samples}});
  EXPECT_THAT(Tare(Command("calibrate", {})).err,
              testing::ContainsRegex("leaves out samples 20 .*, 7 "));
  EXPECT_LT(TareJson({"inspect", quantized_})["inputs"][0]["scale"], 2.1 / 255);
  const Arguments keeping{"--recipe", Recipe("calibration.keep_outliers = true")};
  EXPECT_THAT(Tare(Command("calibrate", keeping)).err, Not(HasSubstr("leaves out")));
}

TEST_F(RepairTest, WithoutDataAFilterBankStaysInFloatAndNothingIsCalledAccuracy) {
  model_ = TestModel()
               .Input("x", {1, 8})
               .Node("Mul", {"x", "x"}, "power")
               .Random("bank", {8, 4}, 0.1f, 1)
               .Node("MatMul", {"power", "bank"}, "mel")
               .Node("Log", {"mel"}, "features")
               .Random("w", {4, 4})
               .Node("MatMul", {"features", "w"}, "y")
               .Output("y")
               .Write();
  const Arguments command{"calibrate", model_, "--recipe", "dynamic", "-o", quantized_};
  EXPECT_THAT(Tare(command).out, Not(HasSubstr("dB")));
  EXPECT_THAT(TareJson(command).dump(), Not(HasSubstr("db\"")));
  EXPECT_FALSE(Layer("mel_node").contains("weight_bits"));
  EXPECT_EQ(Layer("y_node")["weight_bits"], 8);
}

TEST_F(RepairTest, ADecisionIsJudgedByWhatItIsMadeFrom) {
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w", {8, 16})
               .Node("MatMul", {"x", "w"}, "scores")
               .Node("ArgMax", {"scores"}, "best", {{"axis", 1}, {"keepdims", 0}})
               .Random("codebook", {16, 4})
               .Node("Gather", {"codebook", "best"}, "y")
               .Output("y")
               .Write();
  const Json decided = TareJson(Command("calibrate", {}))["quality"]["outputs"].at(1);
  EXPECT_EQ(decided["output"], "y, decided by scores");
  EXPECT_LT(decided["error"], 0.01);
}

TEST_F(RepairTest, WeightsAfterASelectionAreJudgedToo) {
  // The positive entries of a sample are found, and then go through the layer.
  model_ = TestModel()
               .Input("x", {1, 8})
               .Ints("flat", {1}, {8})
               .Ints("column", {2}, {-1, 1})
               .Node("Reshape", {"x", "flat"}, "entries")
               .Node("Relu", {"entries"}, "positive")
               .Node("NonZero", {"positive"}, "where")
               .Node("Gather", {"entries", "where"}, "found")
               .Node("Reshape", {"found", "column"}, "rows")
               .Floats("w", {1, 2}, {40, 0.1f})
               .Floats("b", {2}, {1e5, 0.5f})
               .Node("Gemm", {"rows", "w", "b"}, "y")
               .Output("y")
               .Write();
  const Json result = TareJson(Command(
      "calibrate",
      {"--recipe", Recipe("[[rule]]\nname = 'y_node'\noutput = 'int16'"), "--samples", "40"}));
  EXPECT_THAT(result["warnings"].dump(), HasSubstr("output 'y' is far from float"));
  EXPECT_GT(TareJson(Command("calibrate", {"--samples", "40"}))["quality"]["db"], 20);
}

}  // namespace
}  // namespace tare
