// Small files that ask for all memory are refused by name, and large ordinary ones work.
#include "calib/data/arrays/npy.h"
#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string Y(int step) { return step == 0 ? "x" : "y" + std::to_string(step); }

class LimitsTest : public ProgramTest {
 protected:
  static std::string RefusalInOneGigabyte(Arguments arguments) {
    arguments.insert(arguments.begin(), {"-c", "ulimit -d 1000000; exec \"$@\"", "bash", kTare});
    const Outcome outcome = Start("/bin/bash", arguments);
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  }

  static std::string RefusalOf(TestModel& model, int last_step) {
    return RefusalInOneGigabyte({"inspect", model.Output(Y(last_step)).Write()});
  }

  std::string RefusalOfData(const Shape& input, const fs::path& data) {
    const fs::path model =
        TestModel().Input("x", input).Node("Neg", {"x"}, "y").Output("y").Write();
    return RefusalInOneGigabyte(
        {"run", model, "--data", data, "-o", outputs_, "--preprocess", "raw", "--threads", "1"});
  }
};

TEST_F(LimitsTest, Nodes) {
  TestModel model;
  model.Input("x", {1, 4});
  for (int i = 0; i <= 100'000; ++i) model.Node("Neg", {Y(i)}, Y(i + 1));
  EXPECT_THAT(RefusalOf(model, 100'001), HasSubstr("its nodes exceed the limit of 100000"));
}

TEST_F(LimitsTest, Tensors) {
  EXPECT_THAT(RefusalOf(TestModel().Input("x", Shape(7, 1)).Node("Neg", {"x"}, Y(1)), 1),
              HasSubstr("at most 6"));
  TestModel model;
  model.Input("x", {1, 4});
  for (int i = 0; i < 70; ++i) model.Node("Concat", {Y(i), Y(i)}, Y(i + 1), {{"axis", 1}});
  EXPECT_THAT(
      RefusalOf(model, 70),
      HasSubstr("'y29_node' (Concat): a tensor of shape [1, 2147483648] exceeds the limit"));
}

TEST_F(LimitsTest, Constants) {
  for (const auto& [rows, message] : {std::pair{1 << 26, "exceeds the limit of 33554432 elements"},
                                      {1 << 20, "the constants exceed the limit"}}) {
    TestModel model;
    model.Input("x", {1, 4}).Ints("shape", {2}, {rows, 4});
    for (int i = 0; i < 200; ++i)
      model.Node("ConstantOfShape", {"shape"}, "zeros" + Y(i))
          .Node("Add", {Y(i), "zeros" + Y(i)}, Y(i + 1));
    EXPECT_THAT(RefusalOf(model, 200), HasSubstr(message));
  }
}

TEST_F(LimitsTest, CopiesOfConstants) {
  TestModel model;
  model.Input("x", {1, 2048})
      .Ints("shape", {2}, {2048, 2048})
      .Node("ConstantOfShape", {"shape"}, "mask");
  for (int i = 0; i < 300; ++i) model.Node("Add", {Y(i), "mask"}, Y(i + 1));
  EXPECT_THAT(RefusalOf(model, 300), HasSubstr("the copies of constants for their readers exceed"));
}

TEST_F(LimitsTest, AMaskThatManyLayersShareIsWithinThem) {
  TestModel model;
  model.Input("x", {1, 2048})
      .Ints("shape", {2}, {2048, 2048})
      .Node("ConstantOfShape", {"shape"}, "mask");
  for (int i = 0; i < 16; ++i) model.Node("Add", {Y(i), "mask"}, Y(i + 1));
  EXPECT_EQ(TareJson({"inspect", model.Output(Y(16)).Write()})["outputs"][0]["name"], Y(16));
}

TEST_F(LimitsTest, FormulasOfSizes) {
  TestModel model;
  model.Input("x", {1, Dim::Named("n")})
      .Ints("one", {1}, {1})
      .Ints("end", {1}, {1000})
      .Ints("two", {1}, {2});
  for (int i = 0; i < 60; ++i) {
    const std::string half = "half" + Y(i);
    model.Node("Slice", {Y(i), "one", "end", "one", "two"}, half)
        .Node("Concat", {Y(i), half}, Y(i + 1), {{"axis", 1}});
  }
  EXPECT_THAT(RefusalOf(model, 60), HasSubstr("nested past the limit"));
}

TEST_F(LimitsTest, NestingOfARecipe) {
  std::string key = "a";
  for (int i = 0; i < 400'000; ++i) key += ".a";
  const fs::path model = TestModel().Input("x", {1}).Node("Neg", {"x"}, "y").Output("y").Write();
  for (const std::string& text : {key + " = 1", "a = " + std::string(400'000, '[')}) {
    WriteBytes(folder_ / "deep.toml", text);
    EXPECT_THAT(RefusalInOneGigabyte({"inspect", model, "--recipe", folder_ / "deep.toml"}),
                testing::ContainsRegex("deep.toml:1: .*nested"));
  }
}

TEST_F(LimitsTest, Samples) {
  const fs::path data = folder_ / "holes.npy";
  for (const auto& [shape, message] :
       {std::pair{std::vector<int64_t>{int64_t{1} << 28, 1}, "samples exceed the limit"},
        {{1, int64_t{1} << 29}, "exceeds the limit of 268435456 values"}}) {
    WriteBytes(data, FormatNpyHeader("|u1", shape));
    fs::resize_file(data, int64_t{1} << 30);
    EXPECT_THAT(RefusalOfData({1, 1, Dim::Named("h"), Dim::Named("w")}, data), HasSubstr(message));
  }
}

TEST_F(LimitsTest, DecompressedSize) {
  WriteNpz(data_, {{"x", RandomArray({1, 1, 2, 2})}}, /*compressed=*/true);
  std::string bytes = ReadBytes(data_);
  // The top byte of the size in the archive's directory.
  bytes[bytes.find("PK\1\2") + 27] = 0x7f;
  WriteBytes(data_, bytes);
  EXPECT_THAT(RefusalOfData({1, 1, 2, 2}, data_),
              HasSubstr("past the limit of 1032 times the file"));
}

TEST_F(LimitsTest, Pixels) {
  std::string bytes = ReadBytes("calib/data/testdata/colour_progressive.jpg");
  // The height and width in the frame's header.
  bytes.replace(bytes.find("\xff\xc2") + 5, 4, "\xea\x60\xea\x60");
  WriteBytes(folder_ / "huge.jpg", bytes);
  EXPECT_THAT(RefusalOfData({1, 3, 2, 2}, folder_ / "huge.jpg"),
              HasSubstr("60000x60000 pixels exceed the limit"));
}

TEST_F(LimitsTest, AChainOfTenThousandNodesIsExact) {
  TestModel model;
  model.Input("x", {1, 2}).Floats("swap", {2, 2}, {0, 1, 1, 0});
  for (int i = 0; i < 10'000; i += 2)
    model.Node("MatMul", {Y(i), "swap"}, Y(i + 1)).Node("Relu", {Y(i + 1)}, Y(i + 2));
  const Array samples{{2, 2}, {0, 255, 17, 100}};
  WriteNpz(data_, {{"x", samples}});
  TareJson({"calibrate", model.Output(Y(10'000)).Write(), "--data", data_, "--observer", "minmax",
            "-o", quantized_});
  TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, Y(10'000)), samples, 1e-3));
}

}  // namespace
}  // namespace tare
