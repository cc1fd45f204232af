// Labels and classes: those that are in doubt stop the commands that need them, and no others.
#include <cmath>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class LabelsTest : public ProgramTest {
 protected:
  // Twelve pixels in a row, of which the one for its class is bright.
  void Draw(const std::string& name, int label) const {
    std::vector<uint8_t> pixels(12);
    pixels[label] = 200;
    WritePng(photos_ / name, 12, 1, pixels);
  }

  Arguments Command(const char* name, const Arguments& more = {}) const {
    Arguments all{name, model_, "--data", photos_, "--preprocess", "unit"};
    if (name != std::string("eval")) all.insert(all.end(), {"-o", quantized_});
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  void ExpectOnlyLabelledWorkStops(const std::string& cause) const {
    EXPECT_THAT(Refusal(Command("eval")), HasSubstr(cause));
    EXPECT_THAT(Refusal(Command("train", {"--loss", "cross-entropy"})), HasSubstr(cause));
    EXPECT_FALSE(TareJson(Command("calibrate"))["quantized"].contains("top1"));
  }

  double ScoreWithClasses(const std::string& lines) const {
    WriteBytes(folder_ / "classes.txt", lines);
    return TareJson(Command("eval", {"--classes", folder_ / "classes.txt"}))["top1"];
  }

  const fs::path photos_ = folder_ / "photos";
  const fs::path model_ =
      TestModel().Input("x", {1, 1, 1, 12}).Node("Flatten", {"x"}, "y").Output("y").Write();
};

TEST_F(LabelsTest, AnAbsentClassNeedsTheList) {
  std::string classes = "\xef\xbb\xbf";
  for (int label = 0; label < 12; ++label) {
    const std::string name(1, static_cast<char>('a' + label));
    if (label != 3) Draw(name + "/1.png", label);
    classes += name + "\r\n";
  }
  ExpectOnlyLabelledWorkStops("11 classes are named, from 'a' to 'l', but the model scores 12");
  EXPECT_EQ(ScoreWithClasses(classes + "\r\n"), 1);
}

TEST_F(LabelsTest, NumberedFoldersCanBeSortedInTwoWays) {
  std::string classes;
  for (int label = 0; label < 12; ++label) {
    Draw(std::to_string(label) + "/1.png", label);
    classes += std::to_string(label) + "\n";
  }
  ExpectOnlyLabelledWorkStops("class '11' comes before '2' as text, but after it as a number");
  EXPECT_EQ(ScoreWithClasses(classes), 1);
}

TEST_F(LabelsTest, AListOfNumbersRenumbersATable) {
  Draw("a.png", 0);
  WriteBytes(photos_ / "labels.csv", "a.png,1.0\n");
  EXPECT_EQ(ScoreWithClasses("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n"), 1);
}

TEST_F(LabelsTest, ProbabilitiesAreNotTakenForLogits) {
  WriteNpz(data_, {{"x", RandomArray({4, 2, 3})}, {"labels", {{4}, {1, 0, 1, 1}}}});
  const fs::path model = TestModel()
                             .Input("x", {1, 2, 3})
                             .Node("Sigmoid", {"x"}, "p")
                             .Node("ReduceMean", {"p"}, "y", {{"axes", TestModel::List{2}}})
                             .Output("y")
                             .Write();
  EXPECT_THAT(
      Refusal({"train", model, "--data", data_, "--loss", "cross-entropy", "-o", quantized_}),
      HasSubstr("cross-entropy needs logits"));
}

TEST_F(LabelsTest, SplitsAreNoClasses) {
  Draw("train/a/1.png", 0);
  Draw("val/a/1.png", 0);
  ExpectOnlyLabelledWorkStops("the subfolders 'train', 'val' are splits");
}

TEST_F(LabelsTest, ATableOfMeasurementsStopsNoCalibration) {
  Draw("a.png", 0);
  Draw("b.png", 1);
  WriteBytes(photos_ / "labels.csv", "a.png,1\nb.png,0.5\n");
  ExpectOnlyLabelledWorkStops("line 2: label '0.5' is not a class number");
}

TEST_F(LabelsTest, TheReportNamesNoFileOfTheData) {
  Draw("a/1.png", 0);
  Draw("Jane Doe/1.png", 1);
  const fs::path report = folder_ / "report.html";
  EXPECT_THAT(Tare(Command("calibrate", {"--report", report})).err, HasSubstr("Jane Doe"));
  EXPECT_THAT(ReadBytes(report), AllOf(HasSubstr("accuracy is left out"), Not(HasSubstr("Jane"))));
}

TEST_F(LabelsTest, RunTakesFilesInTheirNaturalOrderAndNamesThem) {
  for (const int label : {1, 2, 10}) Draw(std::to_string(label) + ".png", label);
  const Json answer =
      TareJson({"run", model_, "--data", photos_, "--preprocess", "raw", "-o", outputs_});
  EXPECT_EQ(answer["files"], Json({"1.png", "2.png", "10.png"}));
  const std::vector<float> rows = ReadNpzArray(outputs_, "y").values;
  EXPECT_THAT((std::vector{rows[1], rows[12 + 2], rows[24 + 10]}), testing::Each(200));
}

// The logits are 4x for one score, and (4x, -4x) for two. Three of four labels agree with them.
class SigmoidTest : public ProgramTest, public testing::WithParamInterface<std::pair<int, bool>> {};

TEST_P(SigmoidTest, IsScoredAndTrainedByItsLogits) {
  const auto [scores, has_sigmoid] = GetParam();
  TestModel source;
  source.Input("x", {Dim::Named("batch"), 1})
      .Floats("w", {1, scores}, scores == 1 ? std::vector{4.0f} : std::vector{-4.0f, 4.0f})
      .Node("MatMul", {"x", "w"}, "z")
      .Node(has_sigmoid ? "Sigmoid" : "Identity", {"z"}, "y");
  const fs::path model = source.Output("y").Write();
  WriteNpz(data_, {{"x", {{4, 1}, {0.05, -0.05, 1, -1}}}, {"labels", {{4}, {1, 0, 1, 1}}}});
  EXPECT_EQ(TareJson({"eval", model, "--data", data_})["top1"], 0.75);
  EXPECT_EQ(TareJson({"calibrate", model, "--data", data_, "-o", quantized_})["quantized"]["top1"],
            0.75);

  // Whichever samples are held out, each logit is 2 on the right side.
  WriteNpz(data_, {{"x", {{4, 1}, {0.5, -0.5, 0.5, -0.5}}}, {"labels", {{4}, {1, 0, 1, 0}}}});
  const Json trained =
      TareJson({"train", model, "--data", data_, "--loss", "cross-entropy", "-o", quantized_});
  EXPECT_NEAR(trained["initial_held_out_loss"], std::log1p(std::exp(-2.0)), 0.005);
}

INSTANTIATE_TEST_SUITE_P(Heads, SigmoidTest,
                         testing::Values(std::pair{1, true}, std::pair{1, false},
                                         std::pair{2, true}));

}  // namespace
}  // namespace tare
