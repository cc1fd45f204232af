// --report, and its numbers in --json.
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ReportTest : public TrainTest {
 protected:
  Json Report(const char* command, Arguments more) const {
    more.insert(more.end(), {"--report", page_});
    return TareJson(Command(command, more));
  }

  const std::filesystem::path page_ = folder_ / "report.html";
};

TEST_F(ReportTest, ALayersErrorIsThatOfItsRounding) {
  // The weights are exact, so the noise is that of 255 steps over a uniform input.
  model_ = TestModel()
               .Input("x", {1, 8})
               .Floats("w", {8, 1}, std::vector<float>(8, 1))
               .Node("MatMul", {"x", "w"}, "y")
               .Output("y")
               .Write();
  const Json report = Report("calibrate", {"--samples", "256"})["report"];
  const double expected = 20 * std::log10(255.0);
  EXPECT_NEAR(report["layers"][0]["alone_db"], expected, 1);
  EXPECT_NEAR(report["layers"][0]["accumulated_db"], expected, 1);
  EXPECT_NEAR(-10 * std::log10(report["layers"][0]["output_error"].get<double>()), expected, 1);
  EXPECT_EQ(report["weights"][0]["highest"], Json::array({1.0}));
}

TEST_F(ReportTest, HistogramsCountTheValuesAndWhatIsClipped) {
  const Json report = Report("calibrate", {"--samples", "200", "--recipe", Recipe(R"(
      calibration.clip_ends = true
      activations = { observer = "passive", observer_settings = { min = -0.5, max = 0.5 } })")})
      ["report"];
  const Json& input = report["activations"][0];
  const std::vector<int> counts = input["counts"];
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), 200 * 8);
  EXPECT_NEAR(input["grid_max"], 0.5, 0.01);
  EXPECT_NEAR(input["clipped"], 0.5, 0.04);
}

TEST_F(ReportTest, ItFindsTheNarrowLayerAndEachSuggestionHelps) {
  const Arguments narrow{"--weight-bits", "2", "--activation-bits", "3"};
  const Json result = Report("calibrate", narrow);
  const Json& layers = result["report"]["layers"];
  EXPECT_EQ(layers[1]["name"], "middle_node");
  EXPECT_LT(layers[1]["alone_db"], 15);
  EXPECT_GT(layers[2]["alone_db"], 30);
  EXPECT_LT(layers[2]["accumulated_db"], 20);
  const Json& points = result["report"]["size_curve"]["points"];
  EXPECT_LT(points.front()["bytes"], points.back()["bytes"]);
  EXPECT_LT(points.front()["score"], points.back()["score"]);
  ASSERT_EQ(result["report"]["suggestions"].size(), 3);
  for (const Json& suggestion : result["report"]["suggestions"]) {
    Arguments changed = narrow;
    changed.insert(changed.end(), {"--recipe", Recipe(suggestion["recipe"].get<std::string>())});
    EXPECT_GT(TareJson(Command("calibrate", changed))["outputs"][0]["sqnr_db"],
              result["outputs"][0]["sqnr_db"])
        << suggestion;
  }
}

TEST_F(ReportTest, ItHasTrainingCurvesAndTheFloatLayers) {
  const Json result = Report("train", {"--epochs", "2", "--weight-bits", "2", "--recipe",
                                       Recipe("[[rule]]\nname = 'last_node'\nkeep_float = true")});
  const Json& epochs = result["report"]["epochs"];
  ASSERT_EQ(epochs.size(), 3);
  EXPECT_EQ(epochs[0]["held_out_loss"], result["initial_held_out_loss"]);
  EXPECT_EQ(epochs[result["best_epoch"].get<int>()]["held_out_loss"], result["best_held_out_loss"]);
  EXPECT_LT(epochs[2]["loss"], epochs[1]["loss"]);
  EXPECT_EQ(result["report"]["float_layers"][0]["name"], "last_node");
  EXPECT_THAT(ReadBytes(page_), HasSubstr("<h2>Training</h2>"));
}

TEST_F(ReportTest, NamesStayTextAndThePageNeedsNothingElse) {
  const std::string name = "</title><script src='x'>\"&\xff";
  model_ = TestModel()
               .Input("x", {1, 8})
               .Random("w", {8, 4})
               .Node("MatMul", {"x", "w"}, name)
               .Output(name)
               .Write();
  Report("calibrate", {});
  const std::string page = ReadBytes(page_);
  EXPECT_THAT(page,
              HasSubstr("&#60;/title&#62;&#60;script src=&#39;x&#39;&#62;&#34;&#38;\uFFFD_node"));
  for (const char* outside : {"<script", "<link", "<img", "url(", "http:", "https:", "\xff"}) {
    EXPECT_THAT(page, Not(HasSubstr(outside)));
  }
}

TEST_F(ReportTest, ItReplacesNoOtherFile) {
  EXPECT_THAT(Refusal(Command("calibrate", {"--report", data_})), HasSubstr(data_.string()));
  EXPECT_THAT(Refusal(Command("calibrate", {"--report", quantized_})),
              HasSubstr("end its name in .html"));
}

}  // namespace
}  // namespace tare
