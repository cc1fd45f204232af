// --max-size, --max-drop and --metric-command.
#include <map>
#include <regex>
#include <string>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

// Two large layers, of which one hardly counts.
fs::path WriteTwoBranches() {
  return TestModel()
      .Input("x", {1, 8})
      .Random("w1", {8, 64})
      .Node("MatMul", {"x", "w1"}, "first")
      .Node("Relu", {"first"}, "a")
      .Random("w2", {64, 64}, -0.3f, 0.3f)
      .Node("MatMul", {"a", "w2"}, "loud[*]")
      .Random("w3", {64, 64}, -0.01f, 0.01f)
      .Node("MatMul", {"a", "w3"}, "loud*")
      .Node("Add", {"loud[*]", "loud*"}, "sum")
      .Node("Relu", {"sum"}, "b")
      .Random("w4", {64, 4}, -0.5f, 0.5f)
      .Node("MatMul", {"b", "w4"}, "logits")
      .Output("logits")
      .Write();
}

// Names that are patterns too, and match each other as such.
constexpr const char* kStrong = "loud[*]_node";
constexpr const char* kWeak = "loud*_node";

class BudgetTest : public TrainTest {
 protected:
  BudgetTest() { model_ = WriteTwoBranches(); }

  Json Calibrate(const Arguments& more) const { return TareJson(Command("calibrate", more)); }
  std::string Size() const { return std::to_string(fs::file_size(quantized_)); }

  static std::map<std::string, int> WidthsOf(const Json& result) {
    std::map<std::string, int> widths;
    for (const Json& layer : result["search"]["layers"])
      widths[layer["name"]] = layer["weight_bits"];
    return widths;
  }

  const fs::path saved_ = folder_ / "model.tare.toml";
};

TEST_F(BudgetTest, AtTheSizeOfUniformWidthsTheBitsGoWhereTheyCount) {
  const Json uniform = Calibrate({"--weight-bits", "3"});
  const Json mixed = Calibrate({"--max-size", Size()});
  EXPECT_LE(fs::file_size(quantized_), uniform["quantized"]["bytes"]);
  EXPECT_EQ(WidthsOf(mixed)[kWeak], 2);
  EXPECT_GE(WidthsOf(mixed)[kStrong], 4);
  EXPECT_GT(mixed["outputs"][0]["sqnr_db"], uniform["outputs"][0]["sqnr_db"].get<double>() + 3);
}

TEST_F(BudgetTest, TheBatchSizeOfASearchIsNotSavedForTraining) {
  Calibrate({"--max-size", "9.5KB", "--batch-size", "3"});
  EXPECT_THAT(ReadBytes(saved_), testing::AllOf(testing::HasSubstr("bits"),
                                                testing::Not(testing::HasSubstr("batch_size"))));
}

TEST_F(BudgetTest, TheSavedRecipeGivesTheSameFileAndTrains) {
  Calibrate({"--max-size", "9.5KB"});
  const std::string file = ReadBytes(quantized_);
  EXPECT_LE(file.size(), 9500);
  Calibrate({"--recipe", saved_});
  EXPECT_TRUE(ReadBytes(quantized_) == file);
  TareJson(Command("train", {"--recipe", saved_, "--epochs", "1"}));
  EXPECT_EQ(fs::file_size(quantized_), file.size());
  EXPECT_THAT(Refusal(Command("calibrate", {"--recipe", saved_, "--max-size", "9KB",
                                            "--save-recipe", outputs_.string() + ".toml"})),
              HasSubstr("no layer's width is left"));
}

TEST_F(BudgetTest, TheSavedRecipeTakesMoreKeysAndIsThenKept) {
  Calibrate({"--max-size", "10KB"});
  const Json plain = Calibrate({"--max-size", "9.5KB"});
  const std::string edited = ReadBytes(saved_) + "[calibration]\ngptq = true\n";
  WriteBytes(saved_, edited);
  EXPECT_GT(Calibrate({"--recipe", saved_})["outputs"][0]["sqnr_db"],
            plain["outputs"][0]["sqnr_db"]);
  EXPECT_THAT(Refusal(Command("calibrate", {"--max-size", "9KB"})), HasSubstr("--save-recipe"));
  EXPECT_EQ(ReadBytes(saved_), edited);
}

TEST_F(BudgetTest, AnImpossibleSizeNamesTheSmallestThatIsPossible) {
  const std::string message = Refusal(Command("calibrate", {"--max-size", "1KB"}));
  EXPECT_FALSE(fs::exists(quantized_) || fs::exists(saved_));
  std::smatch smallest;
  ASSERT_TRUE(std::regex_search(message, smallest, std::regex("has ([0-9]+) bytes"))) << message;
  EXPECT_THAT(
      Refusal(Command("calibrate", {"--max-size", std::to_string(std::stoi(smallest[1]) - 1)})),
      HasSubstr(smallest[0].str()));
  Calibrate({"--max-size", smallest[1]});
  EXPECT_EQ(Size(), smallest[1]);
}

TEST_F(BudgetTest, CandidatesAndRulesLimitTheChoice) {
  const fs::path recipe =
      Recipe("weights.candidates = [4, 8]\n[[rule]]\nname = 'loud\\*_node'\nweights.bits = 5");
  Calibrate({"--recipe", recipe});
  const std::map<std::string, int> expected{
      {"first_node", 8}, {kStrong, 4}, {kWeak, 5}, {"logits_node", 8}};
  EXPECT_EQ(WidthsOf(Calibrate({"--recipe", recipe, "--max-size",
                                std::to_string(fs::file_size(quantized_) - 100)})),
            expected);
}

TEST_F(BudgetTest, ALargerDropGivesASmallerFile) {
  const Json strict = Calibrate({"--max-drop", "3"});
  const Json loose = Calibrate({"--max-drop", "15"});
  EXPECT_GE(strict["agreement"], 0.97);
  EXPECT_GE(loose["agreement"], 0.85);
  EXPECT_NEAR(loose["search"]["drop"], 100 * (1 - loose["agreement"].get<double>()), 1e-6);
  EXPECT_LT(loose["quantized"]["bytes"], strict["quantized"]["bytes"]);
  EXPECT_THAT(Refusal(Command("calibrate", {"--max-drop", "0", "--activation-bits", "2"})),
              AllOf(HasSubstr("out of reach"), HasSubstr("points")));
}

TEST_F(BudgetTest, TheUsersMetricDrivesTheSearch) {
  // An error rate that is 0 for files from 9000 bytes up.
  const fs::path metric = Script("[ $(wc -c < \"$1\") -ge 9000 ] && echo 0 || echo ' 7.5e0 '");
  const Json result =
      Calibrate({"--max-drop", "1", "--metric-command", metric, "--lower-is-better"});
  EXPECT_GE(result["quantized"]["bytes"], 9000);
  EXPECT_LE(result["quantized"]["bytes"], 9600);
  EXPECT_EQ(result["float"]["metric"], 0);
  // If higher is better, the smallest file is the best.
  const Json smallest = Calibrate({"--max-drop", "1", "--metric-command", metric});
  EXPECT_EQ(smallest["quantized"]["metric"], 7.5);
  EXPECT_EQ(TareJson({"eval", quantized_, "--metric-command", metric}), (Json{{"metric", 7.5}}));
}

TEST_F(BudgetTest, TheUsersMetricChoosesTheEpoch) {
  // It is called for the float model, the start and each epoch, and prefers the first epoch.
  const std::string log = "'" + (folder_ / "calls").string() + "'";
  const fs::path metric =
      Script("echo >> " + log + "\ncalls=$(wc -l < " + log + ")\n[ $calls = 3 ] && cp \"$1\" " +
             log + ".tare && echo 1 || echo 0");
  const Json result = TareJson(
      Command("train", {"--weight-bits", "2", "--epochs", "3", "--metric-command", metric}));
  EXPECT_EQ(result["best_epoch"], 1);
  EXPECT_TRUE(ReadBytes(quantized_) == ReadBytes(folder_ / "calls.tare"));
}

TEST_F(BudgetTest, AMetricThatFailsAfterAnEpochLosesNoStep) {
  // Its fourth call is after the last epoch.
  const std::string log = "'" + (folder_ / "calls").string() + "'";
  const fs::path metric =
      Script("echo >> " + log + "\ncalls=$(wc -l < " + log + ")\n[ $calls != 4 ] && echo $calls");
  Arguments flags{"--weight-bits", "2", "--epochs", "2", "--metric-command", metric};
  EXPECT_THAT(Refusal(Command("train", flags)), HasSubstr("exited with status 1"));
  flags.emplace_back("--resume");
  const Json result = TareJson(Command("train", flags));
  EXPECT_EQ(result["best_epoch"], 2);
  // No step was left to time.
  EXPECT_EQ(result["median_step_ms"], 0);
}

TEST_F(BudgetTest, AMetricThatFailsIsExplainedBeforeAnyWork) {
  const auto refusal = [&](const std::string& program) {
    return Refusal(Command("calibrate", {"--metric-command", program}));
  };
  EXPECT_THAT(refusal(Script("echo 1; echo no labels >&2; exit 3")),
              AllOf(HasSubstr("exited with status 3"), HasSubstr("no labels")));
  for (const std::string line : {"echo mAP 0.5", "echo 1 2", "echo nan", "echo 0,5", ":"}) {
    EXPECT_THAT(refusal(Script(line)), HasSubstr("must print one finite number")) << line;
  }
  EXPECT_THAT(refusal("echo 1; echo"), HasSubstr("the path of one executable"));
  EXPECT_FALSE(fs::exists(quantized_));
}

TEST_F(BudgetTest, AMetricThatFailsAtTheEndLeavesTheModel) {
  const fs::path metric = Script("mkdir '" + (folder_ / "once").string() + "' && echo 1");
  EXPECT_THAT(Refusal(Command("calibrate", {"--metric-command", metric})),
              HasSubstr("the model is written"));
  EXPECT_TRUE(fs::exists(quantized_));
}

TEST_F(BudgetTest, BadFlagsAreExplained) {
  const auto refusal = [&](const Arguments& flags) { return Refusal(Command("calibrate", flags)); };
  for (const char* size : {"0", "9 kilos", "nan", "KB"}) {
    EXPECT_THAT(refusal({"--max-size", size}), HasSubstr("is not a size")) << size;
  }
  EXPECT_THAT(refusal({"--max-drop", "-1"}), HasSubstr("not 0 or more"));
  EXPECT_THAT(refusal({"--max-size", "9KB", "--weight-bits", "4"}), HasSubstr("excludes"));
  EXPECT_THAT(refusal({"--save-recipe", saved_}), HasSubstr("add --max-size"));
  EXPECT_THAT(
      refusal({"--max-size", "9KB", "--save-recipe", folder_ / "x", "--report", folder_ / "x"}),
      HasSubstr("named for two results"));
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w", {8, 1})
               .Node("MatMul", {"x", "w"}, "y")
               .Output("y")
               .Write();
  EXPECT_THAT(refusal({"--max-drop", "1"}), HasSubstr("pass --metric-command"));
}

class OwnFilesTest : public TrainTest {
 protected:
  // The command writes `path` again and again, but not once a person has put `theirs` there.
  void ExpectOnlyTaresOwnIsReplaced(const Arguments& command, const std::filesystem::path& path,
                                    const std::string& theirs) {
    WriteBytes(path, "");
    TareJson(command);
    TareJson(command);
    WriteBytes(path, theirs);
    EXPECT_THAT(Refusal(command), testing::ContainsRegex("did not (write|export)"));
    EXPECT_TRUE(ReadBytes(path) == theirs);
  }
};

TEST_F(OwnFilesTest, ExportReplacesNoOtherModel) {
  TareJson(Command("calibrate", {}));
  const auto onnx = folder_ / "model.onnx";
  const auto tflite = folder_ / "model.tflite";
  ExpectOnlyTaresOwnIsReplaced({"export", quantized_, "-o", onnx}, onnx, ReadBytes(model_));
  ExpectOnlyTaresOwnIsReplaced({"export", quantized_, "-o", tflite}, tflite,
                               ReadBytes("tests/end_to_end/testdata/litert_keras.tflite"));
}

TEST_F(OwnFilesTest, NoRecipeOrPageOfAPersonsIsReplaced) {
  const auto recipe = folder_ / "mine.toml";
  const auto page = folder_ / "index.html";
  ExpectOnlyTaresOwnIsReplaced(Command("calibrate", {"--max-size", "1MB", "--save-recipe", recipe}),
                               recipe, "weights.bits = 4\n");
  ExpectOnlyTaresOwnIsReplaced(Command("calibrate", {"--report", page}), page,
                               "<!DOCTYPE html>\n<p>Mine</p>\n");
}

}  // namespace
}  // namespace tare
