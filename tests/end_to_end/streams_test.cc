// Models with state run in a closed loop, in every command.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "tests/end_to_end/training_fixture.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kStreamWidth = 8;

// y = h V, and h' = keep * h + relu(x W) U. A step's result depends on W and U only through
// the steps before it.
class StreamsTest : public TrainTest {
 protected:
  StreamsTest() {
    setenv("TARE_KIT", "tools/cross/kit", /*overwrite=*/1);
    model_ = WriteModel();
    WriteNpz(data_, {{"x", Streams(12, 100, /*seed=*/4)}});
  }

  std::filesystem::path WriteModel() const {
    const TestModel::List square{kStreamWidth, kStreamWidth};
    return TestModel()
        .Input("x", {1, kStreamWidth})
        .Input("h", {1, kStreamWidth})
        .Floats("W", square, w_)
        .Floats("U", square, u_)
        .Floats("V", square, v_)
        .Floats("keep", {}, {keep_})
        .Node("MatMul", {"x", "W"}, "first")
        .Node("Relu", {"first"}, "a")
        .Node("MatMul", {"a", "U"}, "middle")
        .Node("Mul", {"h", "keep"}, "kept")
        .Node("Add", {"kept", "middle"}, "next")
        .Node("MatMul", {"h", "V"}, "y")
        .Output("next")
        .Output("y")
        .Write();
  }

  static Array Streams(int64_t streams, int64_t steps, unsigned seed) {
    return RandomArray({streams, steps, 1, kStreamWidth}, seed);
  }

  static std::vector<float> Times(std::span<const float> row, const std::vector<float>& matrix) {
    std::vector<float> product(kStreamWidth);
    for (size_t i = 0; i < matrix.size(); ++i)
      product[i % kStreamWidth] += row[i / kStreamWidth] * matrix[i];
    return product;
  }

  Array Expected(const Array& x) const {
    Array y{x.shape};
    std::vector<float> h;
    for (int64_t step = 0; step < x.shape[0] * x.shape[1]; ++step) {
      if (step % x.shape[1] == 0) h.assign(kStreamWidth, 0);
      std::ranges::copy(Times(h, v_), std::back_inserter(y.values));
      std::vector<float> a = Times(std::span(x.values).subspan(step * kStreamWidth), w_);
      for (float& each : a) each = std::max(each, 0.0f);
      const std::vector<float> middle = Times(a, u_);
      for (size_t i = 0; i < h.size(); ++i) h[i] = keep_ * h[i] + middle[i];
    }
    return y;
  }

  Arguments Tied(const char* name, Arguments more = {}) const {
    more.insert(more.end(), {"--state", "next=h"});
    return Command(name, more);
  }

  Array RunOn(const Array& x, const std::filesystem::path& model, Arguments more = {}) const {
    WriteNpy(folder_ / "test.npy", x);
    more.insert(more.begin(), {"run", model, "--data", folder_ / "test.npy", "-o", outputs_});
    TareJson(more);
    return ReadNpzArray(outputs_, "y");
  }

  // Of the written model on unseen streams, about each column's mean.
  double UnseenDb(const Array& x) const {
    const std::vector<float> wanted = Expected(x).values;
    const std::vector<float> found = RunOn(x, quantized_).values;
    std::vector<double> means(kStreamWidth);
    for (size_t i = 0; i < wanted.size(); ++i)
      means[i % kStreamWidth] += wanted[i] * kStreamWidth / static_cast<double>(wanted.size());
    double signal = 0;
    double noise = 0;
    for (size_t i = 0; i < wanted.size(); ++i) {
      signal += std::pow(wanted[i] - means[i % kStreamWidth], 2);
      noise += std::pow(wanted[i] - found[i], 2);
    }
    return 10 * std::log10(signal / noise);
  }

  float keep_ = 0.9f;
  std::vector<float> w_ = RandomArray({kStreamWidth, kStreamWidth}, 1).values;
  const std::vector<float> u_ = RandomArray({kStreamWidth, kStreamWidth}, 2).values;
  const std::vector<float> v_ = RandomArray({kStreamWidth, kStreamWidth}, 3).values;
  const Array unseen_ = Streams(3, 300, /*seed=*/5);
};

TEST_F(StreamsTest, InspectSuggestsThePairAndThenListsIt) {
  const Json pair = Json::array({{{"output", "h_out"}, {"input", "h_in"}}});
  const std::filesystem::path model = TestModel()
                                          .Input("x", {1, 4})
                                          .Input("h_in", {1, 4})
                                          .Node("Add", {"x", "h_in"}, "y")
                                          .Node("Relu", {"y"}, "other")
                                          .Node("Tanh", {"y"}, "h_out")
                                          .Output("y")
                                          .Output("other")
                                          .Output("h_out")
                                          .Write();
  EXPECT_EQ(TareJson({"inspect", model})["likely_states"], pair);
  const Json tied = TareJson({"inspect", model, "--state", "h_out=h_in"});
  EXPECT_EQ(tied["states"], pair);
  EXPECT_FALSE(tied.contains("likely_states"));
}

TEST_F(StreamsTest, EachEngineCarriesTheStateThroughEachStream) {
  const Array wanted = Expected(unseen_);
  EXPECT_TRUE(IsNear(RunOn(unseen_, model_, {"--state", "next=h"}), wanted, 1e-5));
  TareJson(Tied("calibrate"));
  const Array on_device = RunOn(unseen_, quantized_);
  EXPECT_GT(UnseenDb(unseen_), 20);
  EXPECT_EQ(RunOn(unseen_, quantized_, {"--engine", "sim", "--state", "next=h"}).values,
            on_device.values);
  const Json verdicts = TareJson({"validate", quantized_, "--data", data_, "--samples", "300",
                                  "--on", "host,aarch64,armv7"})["targets"];
  for (const Json& target : verdicts) {
    EXPECT_GT(target["values"], 2000);
    EXPECT_EQ(target["mismatches"], 0);
  }
}

TEST_F(StreamsTest, AFolderHoldsStreamsOfAnyLength) {
  const std::vector streams{Streams(1, 7, /*seed=*/1), Streams(1, 300, /*seed=*/2)};
  WriteNpy(folder_ / "streams/a.npy", {{7, 1, kStreamWidth}, streams[0].values});
  WriteNpy(folder_ / "streams/b.npy", streams[1]);
  const Json ran =
      TareJson({"run", model_, "--state", "next=h", "--data", folder_ / "streams", "-o", outputs_});
  EXPECT_EQ(ran["files"], Json::array({"a.npy", "b.npy"}));
  for (size_t i = 0; i < streams.size(); ++i) {
    Array wanted = Expected(streams[i]);
    wanted.shape.erase(wanted.shape.begin());
    EXPECT_TRUE(IsNear(ReadNpzArray(outputs_, "y/" + std::to_string(i)), wanted, 1e-5));
  }
}

TEST_F(StreamsTest, TheRepairSeesAnErrorThatOnlyLaterStepsShow) {
  // Seven of the inputs are far too small for the scale of the first.
  const auto lopsided = [](Array x) {
    for (size_t i = 0; i < x.values.size(); i += kStreamWidth) x.values[i] *= 300;
    return x;
  };
  std::fill_n(w_.begin(), kStreamWidth, 0);
  model_ = WriteModel();
  WriteNpz(data_, {{"x", lopsided(Streams(12, 100, /*seed=*/4))}});
  TareJson(Tied("calibrate", {"--recipe", "int8", "--floor", "0"}));
  EXPECT_LT(UnseenDb(lopsided(unseen_)), 10);
  TareJson(Tied("calibrate"));
  EXPECT_GT(UnseenDb(lopsided(unseen_)), 20);
  for (const Json& layer : TareJson({"inspect", quantized_}).at("layers")) {
    if (layer["name"] == "y_node") {
      EXPECT_EQ(layer["activation_bits"], 8) << "it raised a layer that was not the cause";
    }
  }
}

TEST_F(StreamsTest, TrainingLearnsThroughTimeAndResumesToTheSameFile) {
  const Arguments flags{
      "--recipe",
      Recipe("[calibration]\ncompensation = false\n[training]\nsteps = 72\nbatch_size = 8"),
      "--weight-bits",
      "2",
      "--floor",
      "0"};
  TareJson(Tied("calibrate", flags));
  const double before = UnseenDb(unseen_);
  EXPECT_EQ(TareJson(Tied("train", flags))["mismatches"], 0);
  EXPECT_GT(UnseenDb(unseen_), before + 1);

  const std::string whole = ReadBytes(quantized_);
  std::filesystem::remove(quantized_);
  Start(kTare, Tied("train", flags), {checkpoint_});
  ASSERT_FALSE(std::filesystem::exists(quantized_));
  Arguments resumed = flags;
  resumed.emplace_back("--resume");
  TareJson(Tied("train", resumed));
  EXPECT_EQ(ReadBytes(quantized_), whole);
}

TEST_F(StreamsTest, EvalTakesALabelForEachStepOrEachStream) {
  const Array y = Expected(unseen_);
  Array labels{{3, 300}};
  for (auto row = y.values.begin(); row != y.values.end(); row += kStreamWidth)
    labels.values.push_back(static_cast<float>(std::max_element(row, row + kStreamWidth) - row));
  const Arguments eval{"eval", model_, "--state", "next=h", "--data", data_};
  WriteNpz(data_, {{"x", unseen_}, {"labels", labels, "<i8"}}, /*compressed=*/true);
  EXPECT_EQ(TareJson(eval)["top1"], 1);

  const float last = labels.values.back();
  WriteNpz(data_, {{"x", unseen_}, {"labels", {{3}, {last, last, last}}, "<i8"}});
  EXPECT_DOUBLE_EQ(TareJson(eval)["top1"],
                   static_cast<double>(std::ranges::count(labels.values, last)) / 900);
}

TEST_F(StreamsTest, SaysWhatIsWrongWithAPairOrWithTheData) {
  const auto refusal = [&](const std::string& state) {
    return Refusal(Command("calibrate", {"--state", state}));
  };
  EXPECT_THAT(refusal("next"), HasSubstr("is not OUTPUT=INPUT"));
  EXPECT_THAT(refusal("h=next"), HasSubstr("write --state next=h"));
  EXPECT_THAT(refusal("nxt=h"),
              HasSubstr("no output 'nxt'; it has next, y (did you mean 'next'?)"));
  EXPECT_THAT(Refusal(Tied("calibrate", {"--state", "y=h"})),
              HasSubstr("another output is tied to 'h'"));
  EXPECT_THAT(Refusal(Tied("calibrate", {"--state", "y=x"})), HasSubstr("ties every input"));

  WriteNpz(data_, {{"x", RandomArray({5, 20, kStreamWidth})}});
  EXPECT_THAT(refusal("next=h"), HasSubstr("needs an array of shape [streams, steps, 1, 8]"));
  Array x = Streams(5, 20, /*seed=*/0);
  x.values[(3 * 20 + 7) * kStreamWidth] = NAN;
  WriteNpz(data_, {{"x", x}});
  EXPECT_THAT(refusal("next=h"), HasSubstr("step 7 of stream 3 of array 'x': it holds NaN"));

  model_ = TestModel()
               .Input("x", {1, 2})
               .Input("h", {1, 3})
               .Node("Concat", {"h", "x"}, "next", {{"axis", 1}})
               .Output("next")
               .Write();
  EXPECT_THAT(refusal("next=h"),
              HasSubstr("the output is float32 [1, 5], but the input is float32 [1, 3]"));
}

}  // namespace
}  // namespace tare
