#include <cmath>

#include "tests/end_to_end/program.h"
#include "tests/support/onnx_model.h"

namespace tare {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// Scores each of three classes by the input of the same number.
fs::path WriteClassifier() {
  return TestModel()
      .Input("x", {1, 3})
      .Floats("w", {3, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1})
      .Node("MatMul", {"x", "w"}, "scores")
      .Output("scores")
      .Write();
}

class CommandsTest : public ProgramTest {
 protected:
  // Twenty samples that the classifier decides clearly, with the first `right` labelled to match.
  void WriteLabelled(int right) {
    Array x = RandomArray({20, 3});
    Array labels{{20}, std::vector<float>(20)};
    for (int i = 0; i < 20; ++i) {
      x.values[3 * i + i % 3] += 3;
      labels.values[i] = static_cast<float>((i < right ? i : i + 1) % 3);
    }
    WriteNpz(data_, {{"x", x}, {"labels", labels, "<i8"}});
  }
};

TEST_F(CommandsTest, DemoIsAccurateAndExact) {
  const Json answer = TareJson({"demo"});
  EXPECT_GT(answer.at("float").at("top1"), 0.9);
  EXPECT_GT(answer.at("quantized").at("top1"), 0.9);
  EXPECT_EQ(answer.at("values"), 100'000);
  EXPECT_EQ(answer.at("mismatches"), 0);
  const Json& trained = answer.at("qat");
  EXPECT_EQ(trained.at("precision"), "W4A4");
  EXPECT_GT(trained.at("quantized").at("top1"), 0.89);
  EXPECT_EQ(trained.at("mismatches"), 0);
}

TEST_F(CommandsTest, VersionNamesTheRelease) {
  const Outcome outcome = Tare({"--version"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::MatchesRegex("tare [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(CommandsTest, CalibrateRepeatsItsFileAndEndsWithATable) {
  WriteLabelled(13);
  const fs::path model = WriteClassifier();
  const fs::path again = folder_ / "again.tare";
  EXPECT_EQ(TareJson({"calibrate", model, "--data", data_, "--samples", "7", "-o", quantized_})
                .at("samples"),
            7);
  const Outcome outcome = Tare(
      {"calibrate", model, "--data", data_, "--samples", "7", "-o", again, "--eval-data", data_});
  EXPECT_TRUE(ReadBytes(again) == ReadBytes(quantized_));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\nsize "), HasSubstr("\nlatency"),
                                 testing::ContainsRegex("top-1 accuracy +65.00% +65.00%")));
  // Nor is there a progress bar, away from a terminal.
  EXPECT_THAT(outcome.err, testing::MatchesRegex("device: [^\r\n]*\n"));
}

TEST_F(CommandsTest, EveryCommandReportsOnTheWrittenFile) {
  WriteLabelled(13);
  const fs::path model = WriteClassifier();
  const Json calibrated = TareJson({"calibrate", model, "--data", data_, "-o", quantized_});
  EXPECT_EQ(calibrated.at("samples"), 20);
  EXPECT_EQ(calibrated.at("agreement"), 1.0);
  EXPECT_EQ(calibrated.at("quantized").at("bytes").get<uintmax_t>(), fs::file_size(quantized_));

  TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
  const std::vector<float> want = ReadNpzArray(data_, "x").values;
  const std::vector<float> got = ReadNpzArray(outputs_, "scores").values;
  double signal = 0;
  double noise = 0;
  double energy = 0;
  for (size_t i = 0; i < want.size(); ++i) {
    signal += std::pow(want[i], 2);
    noise += std::pow(got.at(i) - want[i], 2);
    energy += std::pow(got.at(i), 2);
  }
  const Json& closeness = calibrated.at("outputs").at(0);
  EXPECT_NEAR(closeness.at("sqnr_db"), 10 * std::log10(signal / noise), 1e-4);
  // The law of cosines.
  EXPECT_NEAR(closeness.at("cosine"), (signal + energy - noise) / 2 / std::sqrt(signal * energy),
              1e-9);

  for (const fs::path& file : {model, quantized_}) {
    const Json evaluated = TareJson({"eval", file, "--data", data_, "--batch-size", "6"});
    EXPECT_EQ(evaluated.at("top1"), 13.0 / 20) << file;
    EXPECT_EQ(evaluated.at("samples"), 20);
  }
  for (const auto& [floor, status] : {std::pair{"0.65", 0}, {"0.651", 1}, {"65", 2}, {"nan", 2}}) {
    EXPECT_EQ(Tare({"eval", quantized_, "--data", data_, "--min-top1", floor}).status, status)
        << floor;
  }

  const Json inspected = TareJson({"inspect", quantized_});
  EXPECT_EQ(inspected.at("exact"), true);
  EXPECT_EQ(inspected.at("float_ops"), 0);
  EXPECT_EQ(TareJson({"inspect", model}).at("exact"), false);

  const Json timed = TareJson({"bench", quantized_, "--seconds", "0"});
  EXPECT_GT(timed.at("median_ms"), 0);
  EXPECT_NE(timed.at("instruction_set"), "");
}

TEST_F(CommandsTest, InspectGivesMemoryAndBenchTimesEachLayer) {
  const fs::path model = TestModel()
                             .Input("x", {1, 1024})
                             .Random("w", {1024, 64})
                             .Node("MatMul", {"x", "w"}, "logits")
                             .Node("Softmax", {"logits"}, "scores")
                             .Output("scores")
                             .Write();
  WriteNpz(data_, {{"x", RandomArray({4, 1024})}});
  TareJson({"calibrate", model, "--data", data_, "--recipe=int8", "-o", quantized_});
  const Json inspected = TareJson({"inspect", quantized_});
  EXPECT_EQ(inspected.at("bytes").get<uintmax_t>(), fs::file_size(quantized_));
  // Each output has its codes, a bias and a multiplier.
  EXPECT_EQ(inspected.at("packed_weight_bytes"), 64 * (1024 + 4 + 4));
  // Some kernels add a copy of the input, in up to 16 bits.
  EXPECT_GE(inspected.at("arena_bytes"), 1024 + 64 + 64);
  EXPECT_LE(inspected.at("arena_bytes"), 3 * 1024 + 512);
  EXPECT_THAT(Tare({"inspect", quantized_}).out,
              testing::ContainsRegex("packed weights .*\narena "));
  EXPECT_FALSE(TareJson({"inspect", model}).contains("arena_bytes"));

  const Json layers = TareJson({"bench", quantized_, "--profile", "--seconds", "0"}).at("layers");
  ASSERT_EQ(layers.size(), inspected.at("layers").size());
  double shares = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    EXPECT_EQ(layers[i].at("name"), inspected.at("layers")[i].at("name"));
    shares += layers[i].at("share").get<double>();
  }
  EXPECT_NEAR(shares, 1, 1e-9);
}

TEST_F(CommandsTest, WarnsWhenTheFloatModelIsNearChance) {
  WriteLabelled(7);
  const Outcome outcome = Tare({"calibrate", WriteClassifier(), "--data", data_, "-o", quantized_});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: the float model itself scores only 35.00%"));
}

TEST_F(CommandsTest, StoredPreprocessingIsReusedForPixelsOnly) {
  const fs::path model =
      TestModel().Input("x", {1, 3, 1, 1}).Node("Flatten", {"x"}, "y").Output("y").Write();
  const fs::path images = folder_ / "images";
  WritePng(images / "a/0.png", 1, 1, std::vector<uint8_t>{255, 0, 51});
  WritePng(images / "b/0.png", 1, 1, std::vector<uint8_t>{0, 255, 102});
  EXPECT_THAT(Refusal({"calibrate", model, "--data", images, "-o", quantized_}),
              HasSubstr("state it with --preprocess"));
  TareJson({"calibrate", model, "--data", images, "-o", quantized_, "--mean", "0.5,0.5,0", "--std",
            "0.5,0.25,0.2"});

  const Outcome reused = Tare({"run", quantized_, "--data", images, "-o", outputs_});
  EXPECT_THAT(reused.err, HasSubstr("note: " + images.string() + ": classes are numbered"));
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "y"), {{2, 3}, {1, -2, 1, -1, 2, 2}}, 0.01));

  const Arguments on_arrays{"run", quantized_, "--data", data_, "-o", outputs_, "--bgr"};
  WriteNpz(data_, {{"x", {{1, 3, 1, 1}, {1, -1, 2}}}});
  EXPECT_THAT(Refusal(on_arrays), HasSubstr("which the preprocessing cannot have produced"));
  WriteNpz(data_, {{"x", {{1, 3, 1, 1}, {1, 0, 0.4}}}});
  EXPECT_THAT(Tare(on_arrays).err,
              AllOf(HasSubstr("the flags replace the stored preprocessing"),
                    HasSubstr("array 'x' is not of uint8, and so counts as preprocessed")));
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "y"), {{1, 3}, {1, 0, 0.4}}, 0.01));
}

TEST_F(CommandsTest, RunsAtAnotherSizeThanItWasCalibratedAt) {
  const fs::path model =
      TestModel()
          .Input("x", {Dim::Named("n"), 1, Dim::Named("h"), Dim::Named("w")})
          .Floats("k", {1, 1, 1, 2}, {0.5, 0.5})
          .Node("Conv", {"x", "k"}, "pairs", {{"strides", TestModel::List{1, 2}}})
          .Node("GlobalAveragePool", {"x"}, "mean")
          .Output("pairs")
          .Output("mean")
          .Write();
  WriteNpz(data_, {{"x", {{2, 1, 1, 2}, {0, 0, 10, 10}}}});
  TareJson({"calibrate", model, "--data", data_, "-o", quantized_});

  WriteNpz(data_, {{"x", {{1, 1, 2, 4}, {0, 2, 4, 6, 8, 10, 3, 7}}}});
  const Json answer = TareJson({"run", quantized_, "--data", data_, "-o", outputs_});
  EXPECT_EQ(answer.at("outputs"), Json::parse(R"([
      {"name": "pairs", "type": "float32", "shape": [1, 1, 2, 2]},
      {"name": "mean", "type": "float32", "shape": [1, 1, 1, 1]}])"));
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "pairs"), {{1, 1, 2, 2}, {1, 5, 9, 5}}, 0.01));
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "mean"), {{1, 1, 1, 1}, {5}}, 0.02));

  EXPECT_THAT(Refusal({"run", quantized_, "--data", data_, "-o", outputs_, "--dim", "h=3"}),
              HasSubstr("needs an array of shape [samples, 1, 3, w]"));
  EXPECT_THAT(Refusal({"bench", quantized_, "--dim", "height=3"}),
              HasSubstr("--dim height=3 names no dimension of the model, which has h, n, w"));
}

TEST_F(CommandsTest, AnOutputWithTimeFirstKeepsItsSamplesApart) {
  const fs::path model = TestModel()
                             .Input("x", {Dim::Named("batch"), Dim::Named("time"), 2})
                             .Node("Transpose", {"x"}, "y", {{"perm", TestModel::List{1, 0, 2}}})
                             .Output("y")
                             .Write();
  const Array x = RandomArray({5, 3, 2});
  WriteNpz(data_, {{"x", x}});
  TareJson({"run", model, "--data", data_, "-o", outputs_});
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "y"), {{5, 3, 1, 2}, x.values}, 0));
}

TEST_F(CommandsTest, SamplesAreNeverMixed) {
  // Both operators would reach across samples if those were simply stacked on axis 0.
  const fs::path model = TestModel()
                             .Input("x", {1, 2})
                             .Ints("shape", {1}, {-1})
                             .Node("Reshape", {"x", "shape"}, "flat")
                             .Node("Softmax", {"flat"}, "y", {{"axis", 0}})
                             .Output("y")
                             .Write();
  const Array x = RandomArray({7, 2});
  Array want = x;
  for (size_t i = 0; i < x.values.size(); ++i) {
    want.values[i] = 1 / (1 + std::exp(x.values[i ^ 1] - x.values[i]));
  }
  WriteNpz(data_, {{"x", x}});
  TareJson({"run", model, "--data", data_, "-o", outputs_, "--batch-size", "3"});
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "y"), want, 1e-5));

  TareJson({"calibrate", model, "--data", data_, "-o", quantized_});
  TareJson({"run", quantized_, "--data", data_, "-o", outputs_, "--batch-size", "1"});
  const Array singly = ReadNpzArray(outputs_, "y");
  EXPECT_TRUE(IsNear(singly, want, 0.02));
  TareJson({"run", quantized_, "--data", data_, "-o", outputs_, "--engine", "sim"});
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "y"), singly, 0));
}

TEST_F(CommandsTest, AFixedBatchTakesRowsOrWholeInputs) {
  const fs::path model = TestModel()
                             .Input("x", {2, 1})
                             .Node("Neg", {"x"}, "each")
                             .Node("ReduceMean", {"x"}, "mean", {{"keepdims", 0}})
                             .Output("each")
                             .Output("mean")
                             .Write();
  // The last call lacks a row, and --batch-size must not split a call.
  WriteNpz(data_, {{"x", {{5, 1}, {1, 3, 5, 7, 9}}}});
  TareJson({"run", model, "--data", data_, "-o", outputs_, "--batch-size", "3"});
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "each"), {{5, 1}, {-1, -3, -5, -7, -9}}, 0));
  EXPECT_THAT(ReadNpzArray(outputs_, "mean").values, ElementsAre(2, 6, 9));

  WriteNpz(data_, {{"x", {{2, 2, 1}, {1, 3, 5, 7}}}});
  TareJson({"run", model, "--data", data_, "-o", outputs_});
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "each"), {{2, 2, 1}, {-1, -3, -5, -7}}, 0));
  EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "mean"), {{2}, {2, 6}}, 0));
}

}  // namespace
}  // namespace tare
