// Models that quantizers are known to get wrong. Shared constants and batch-norm folding
// are in the reference test.
#include <cfloat>
#include <cmath>
#include <map>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

using List = TestModel::List;

class PitfallsTest : public ProgramTest {
 protected:
  // Calibrates on the inputs, which fails unless runtime and simulator agree, then runs on them.
  void ExpectInt8Outputs(TestModel& model, const std::vector<NamedArray>& inputs,
                         const std::map<std::string, Array>& wanted) {
    for (const auto& [name, want] : wanted) model.Output(name);
    WriteNpz(data_, inputs);
    TareJson({"calibrate", model.Write(), "--data", data_, "--recipe=int8", "--floor=0", "-o",
              quantized_});
    TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
    for (const auto& [name, want] : wanted) {
      EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, name), want, 3.0 / 255)) << name;
    }
  }
};

TEST_F(PitfallsTest, ABiasSurvivesAnInputThatIsAlwaysZero) {
  ExpectInt8Outputs(TestModel()
                        .Input("x", {1, 1, 1, 1})
                        .Floats("w", {2, 1, 1, 1}, {1, -1})
                        .Floats("b", {2}, {3, -2})
                        .Node("Relu", {"x"}, "zero")
                        .Node("Conv", {"zero", "w", "b"}, "y"),
                    {{"x", {{2, 1, 1, 1}, {-1, -2}}}}, {{"y", {{2, 2, 1, 1}, {3, -2, 3, -2}}}});
}

TEST_F(PitfallsTest, DeadAndTinyChannelsKeepTheirBias) {
  ExpectInt8Outputs(TestModel()
                        .Input("x", {1, 1, 1, 1})
                        .Floats("w", {4, 1, 1, 1}, {0, 1e-38f, 1e-7f, 2})
                        .Floats("b", {4}, {1, -2, 5, 0})
                        .Node("Conv", {"x", "w", "b"}, "y"),
                    {{"x", {{2, 1, 1, 1}, {-1, 2}}}},
                    {{"y", {{2, 4, 1, 1}, {1, -2, 5, -2, 1, -2, 5, 4}}}});
}

TEST_F(PitfallsTest, ASumOfRangesFarApartLoads) {
  ExpectInt8Outputs(TestModel()
                        .Input("large", {1, 1})
                        .Input("small", {1, 1})
                        .Node("Add", {"large", "small"}, "y"),
                    {{"large", {{3, 1}, {-1e5, 2e5, 5e4}}}, {"small", {{3, 1}, {1, -2, 0}}}},
                    {{"y", {{3, 1}, {-99'999, 199'998, 50'000}}}});
}

TEST_F(PitfallsTest, AConcatDoesNotCoarsenWhatOthersRead) {
  // The third sample lies inside the range, where saturation cannot hide a coarse grid.
  ExpectInt8Outputs(
      TestModel()
          .Input("large", {1, 1})
          .Input("small", {1, 1})
          .Node("Concat", {"large", "small"}, "both", {{"axis", 1}})
          .Node("Neg", {"small"}, "negated"),
      {{"large", {{3, 1}, {-1e5, 2e5, 5e4}}}, {"small", {{3, 1}, {1, -2, 0.5}}}},
      {{"both", {{3, 2}, {-1e5, 1, 2e5, -2, 5e4, 0.5}}}, {"negated", {{3, 1}, {-1, 2, -0.5}}}});
}

TEST_F(PitfallsTest, ScoresSurviveBesideBoxes) {
  for (const bool split_again : {false, true}) {
    TestModel model;
    model.Input("a", {1, 4})
        .Input("b", {1, 4})
        .Floats("side", {}, {640})
        .Node("Sigmoid", {"a"}, "unit")
        .Node("Mul", {"unit", "side"}, "boxes")
        .Node("Sigmoid", {"b"}, "scores")
        .Node("Concat", {"boxes", "scores"}, "both", {{"axis", 1}});
    model.Ints("four", {1}, {4})
        .Ints("eight", {1}, {8})
        .Ints("axis", {1}, {1})
        .Node("Slice", {"both", "four", "eight", "axis"}, "apart");
    const std::string name = split_again ? "apart" : "both";
    const Array b = RandomArray({50, 4}, 1);
    WriteNpz(data_, {{"a", RandomArray({50, 4})}, {"b", b}});
    const Json report =
        TareJson({"calibrate", model.Output(name).Write(), "--data", data_, "-o", quantized_});
    TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
    const Array y = ReadNpzArray(outputs_, name);
    for (size_t i = 0; i < b.values.size(); ++i) {
      const float score = y.values[split_again ? i : (i / 4 * 8) + 4 + (i % 4)];
      ASSERT_NEAR(score, 1 / (1 + std::exp(-b.values[i])), 1.0 / 255) << name;
    }
    EXPECT_EQ(TareJson({"inspect", quantized_}).at("float_ops"), 0);
    if (split_again) continue;
    const Json& part = report.at("outputs").at(0).at("parts").at(1);
    EXPECT_EQ(part.at("name"), "scores");
    EXPECT_GT(part.at("sqnr_db"), 45);
  }
}

TEST_F(PitfallsTest, AnArgMaxIsWrittenAsIntegersAndScoredAsAClass) {
  const auto model = TestModel()
                         .Input("x", {1, 3})
                         .Node("ArgMax", {"x"}, "y", {{"axis", 1}, {"keepdims", 0}})
                         .Output("y")
                         .Write();
  WriteNpz(data_, {{"x", {{4, 3}, {1, 2, 3, 5, 4, 0, 0, 9, 1, 2, 2, 1}}},
                   {"labels", {{4}, {2, 0, 1, 1}}, "<i8"}});
  EXPECT_EQ(TareJson({"calibrate", model, "--data", data_, "-o", quantized_}).at("agreement"), 1);
  EXPECT_EQ(TareJson({"eval", quantized_, "--data", data_}).at("top1"), 0.75);
  TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
  EXPECT_THAT(ReadNpzArray(outputs_, "y").values, testing::ElementsAre(2, 0, 1, 0));
  EXPECT_THAT(ReadBytes(outputs_), testing::HasSubstr("'<i8'"));
}

TEST_F(PitfallsTest, WeightsThatCancelStillLoad) {
  // The result is always zero, so its scale says nothing about the kernel's limit.
  ExpectInt8Outputs(TestModel()
                        .Input("x", {1, 2})
                        .Floats("w", {2, 1}, {1024, -1024})
                        .Node("MatMul", {"x", "w"}, "y"),
                    {{"x", {{2, 2}, {512, 512, -256, -256}}}}, {{"y", {{2, 1}, {0, 0}}}});
}

TEST_F(PitfallsTest, ASentinelPadStaysOutOfTheRange) {
  ExpectInt8Outputs(TestModel()
                        .Input("x", {1, 1, 1, 3})
                        .Ints("pads", {8}, {0, 0, 0, 0, 0, 0, 0, 1})
                        .Floats("lowest", {}, {-FLT_MAX})
                        .Node("Pad", {"x", "pads", "lowest"}, "padded")
                        .Node("MaxPool", {"padded"}, "y", {{"kernel_shape", List{1, 2}}}),
                    {{"x", {{1, 1, 1, 3}, {2, 1, -3}}}}, {{"y", {{1, 1, 1, 3}, {2, 1, -3}}}});
}

TEST_F(PitfallsTest, ACollapseAfterSiluIsMendedOrElseItsLayerIsNamed) {
  // The second channel is eighty times as loud, until the depthwise layer evens them out.
  const auto model = TestModel()
                         .Input("x", {1, 2, 4, 4})
                         .Floats("w", {2, 2, 1, 1}, {1, 0, 0, 80})
                         .Floats("even", {2, 1, 1, 1}, {1, 0.001})
                         .Node("Conv", {"x", "w"}, "a")
                         .Node("Sigmoid", {"a"}, "gate")
                         .Node("Mul", {"a", "gate"}, "silu")
                         .Node("Conv", {"silu", "even"}, "y", {{"group", 2}})
                         .Output("y")
                         .Write();
  WriteNpz(data_, {{"x", RandomArray({64, 2, 4, 4})}});
  const auto warnings = [&](const std::string& command, const std::string& recipe) {
    WriteBytes(folder_ / "recipe.toml", recipe);
    return TareJson({command, model, "--data", data_, "--recipe", folder_ / "recipe.toml", "-o",
                     quantized_})["warnings"]
        .get<std::vector<std::string>>();
  };
  EXPECT_THAT(warnings("calibrate", ""), testing::IsEmpty());
  const std::string plain =
      "extends = 'int8'\ncalibration.equalization = false\ntraining.epochs = 1\n";
  for (const char* command : {"calibrate", "train"}) {
    const std::vector<std::string> found = warnings(command, plain);
    ASSERT_THAT(found, testing::ElementsAre(testing::HasSubstr("The first bad layer is 'y_node'")));
    // The remedy is a recipe as it stands.
    EXPECT_THAT(warnings("calibrate", plain + found[0].substr(found[0].find("[[rule]]"))),
                testing::IsEmpty());
  }
}

TEST_F(PitfallsTest, AMaskStaysOutOfTheRanges) {
  for (const float sentinel : {-INFINITY, -FLT_MAX, -1e4f}) {
    // The softmax of 0 and ln 3 is a quarter and three quarters.
    const float ln3 = std::log(3.0f);
    ExpectInt8Outputs(TestModel()
                          .Input("x", {1, 3})
                          .Floats("mask", {3}, {0, sentinel, 0})
                          .Node("Add", {"x", "mask"}, "masked")
                          .Node("Softmax", {"masked"}, "y"),
                      {{"x", {{2, 3}, {0, 1, ln3, ln3, 0, 0}}}},
                      {{"y", {{2, 3}, {0.25, 0, 0.75, 0.75, 0, 0.25}}}});
  }
}

TEST_F(PitfallsTest, ASoftmaxWithoutAnAxisFollowsItsOpset) {
  for (const auto& [opset, share] : {std::pair{11, 0.25f}, {13, 0.5f}}) {
    ExpectInt8Outputs(TestModel(opset).Input("x", {1, 2, 2}).Node("Softmax", {"x"}, "y"),
                      {{"x", {{1, 2, 2}, {1, 1, 1, 1}}}},
                      {{"y", {{1, 2, 2}, std::vector(4, share)}}});
  }
}

TEST_F(PitfallsTest, ExternalWeightsAreFoundBesideTheModelAndNowhereElse) {
  const std::filesystem::path source = "tests/end_to_end/testdata";
  const std::filesystem::path model = folder_ / "dynamo.onnx";
  std::string bytes = ReadBytes(source / "dynamo.onnx");
  WriteBytes(model, bytes);
  const Arguments run = {"run", model, "--data", source / "dynamo_inputs.npz", "-o", outputs_};
  EXPECT_THAT(Refusal(run), testing::HasSubstr("dynamo.onnx.data"));

  WriteBytes(folder_ / "dynamo.onnx.data", ReadBytes(source / "dynamo.onnx.data"));
  const std::string output = TareJson(run)["outputs"][0]["name"];
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, output),
                     ReadNpzArray(source / "dynamo_outputs.npz", output), 1e-4));

  bytes.replace(bytes.find("dynamo.onnx.data"), 3, "../");
  WriteBytes(model, bytes);
  EXPECT_THAT(Refusal(run), testing::HasSubstr("outside the model's folder"));
}

TEST_F(PitfallsTest, IdsAreNeverRounded) {
  std::vector<float> parities(3000);
  for (size_t id = 1; id < parities.size(); id += 2) parities[id] = 1;
  ExpectInt8Outputs(TestModel()
                        .Integers("ids", {1, 3})
                        .Floats("table", {3000, 1}, parities)
                        .Node("Gather", {"table", "ids"}, "y"),
                    {{"ids", {{1, 3}, {1, 2998, 2999}}, "<i8"}}, {{"y", {{1, 3, 1}, {1, 0, 1}}}});
}

TEST_F(PitfallsTest, ArraysAreTransposedOnlyIfOneLayoutFits) {
  // Two pixels of three channels, last.
  ExpectInt8Outputs(TestModel().Input("x", {1, 3, 1, 2}).Node("Relu", {"x"}, "y"),
                    {{"x", {{1, 1, 2, 3}, {1, 2, 3, 4, 5, 6}}}},
                    {{"y", {{1, 3, 1, 2}, {1, 4, 2, 5, 3, 6}}}});
  WriteNpz(data_, {{"x", RandomArray({1, 3, 3, 3})}});
  const auto model =
      TestModel().Input("x", {1, 3, 3, 3}).Node("Neg", {"x"}, "y").Output("y").Write();
  EXPECT_THAT(Tare({"run", model, "--data", data_, "-o", outputs_}).err,
              testing::HasSubstr("taken to be in the model's own layout"));
}

TEST_F(PitfallsTest, InputsBindByNameNotByOrder) {
  ExpectInt8Outputs(TestModel().Input("a", {1, 1}).Input("b", {1, 1}).Node("Sub", {"a", "b"}, "y"),
                    {{"b", {{3, 1}, {1, 4, 2}}}, {"a", {{3, 1}, {5, 2, 3}}}},
                    {{"y", {{3, 1}, {4, -2, 1}}}});
}

class NamedInputsTest : public ProgramTest {
 protected:
  Arguments RunOn(const std::filesystem::path& model, const std::vector<NamedArray>& arrays) const {
    WriteNpz(data_, arrays);
    return {"run", model, "--data", data_, "-o", outputs_};
  }
};

TEST_F(NamedInputsTest, ASliceThatStartsBeforeItsAxisIsAnError) {
  // x[:, n-3:]
  const auto model = TestModel()
                         .Input("x", {1, Dim::Named("n")})
                         .Ints("three", {1}, {3})
                         .Ints("end", {1}, {INT64_MAX})
                         .Ints("axis", {1}, {1})
                         .Node("Shape", {"x"}, "n", {{"start", 1}})
                         .Node("Sub", {"n", "three"}, "start")
                         .Node("Slice", {"x", "start", "end", "axis"}, "y")
                         .Output("y")
                         .Write();
  TareJson(RunOn(model, {{"x", {{1, 4}, {1, 2, 3, 4}}}}));
  EXPECT_EQ(ReadNpzArray(outputs_, "y").values, (std::vector<float>{2, 3, 4}));
  EXPECT_THAT(Refusal(RunOn(model, {{"x", {{1, 2}, {1, 2}}}})),
              testing::HasSubstr("the start of a slice is outside its axis"));
}

TEST_F(NamedInputsTest, ACoordinatePastItsAxisNamesNoOtherEntry) {
  for (const Dim& columns : {Dim(3), Dim::Named("n")}) {
    const auto model = TestModel()
                           .Input("x", {2, columns})
                           .Integers("at", {1, 2})
                           .Node("GatherND", {"x", "at"}, "y")
                           .Output("y")
                           .Write();
    const auto pick = [&](float row, float column) {
      return RunOn(model,
                   {{"x", {{1, 2, 3}, {1, 2, 3, 4, 5, 6}}}, {"at", {{1, 1, 2}, {row, column}}}});
    };
    TareJson(pick(1, -3));
    EXPECT_EQ(ReadNpzArray(outputs_, "y").values, std::vector<float>{4});
    EXPECT_THAT(Refusal(pick(0, 3)), testing::HasSubstr("is outside its axis"));
    EXPECT_THAT(Refusal(pick(1, -4)), testing::HasSubstr("is outside its axis"));
  }
}

TEST_F(NamedInputsTest, ANameCannotSteerTheTerminal) {
  const std::string name = "\x1b[2J\xc2\x9b\n";
  const auto model = TestModel().Input("x", {1, 2}).Node("Relu", {"x"}, name).Output(name).Write();
  const std::string printed =
      Tare({"inspect", model}).out + Refusal({"inspect", model, "--outputs", name + "?"});
  EXPECT_THAT(printed, testing::HasSubstr(R"(\x1b[2J\x9b\x0a)"));
  EXPECT_EQ(printed.find_first_of("\x1b\x9b"), std::string::npos);
}

}  // namespace
}  // namespace tare
