// Quantization points, through the public header.
#include <ATen/ops/arange.h>

#include <algorithm>
#include <cmath>

#include "tests/host/fixture.h"

namespace tare {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using PointsTest = HostTest;

TEST_F(PointsTest, ReportTheirTypeAndGrid) {
  PreparedModel model = Prepare("weights = { bits = 3, candidates = [3, 6], observer = 'minmax' }");
  EXPECT_THAT(PointOf(model, "w2").grids, testing::IsEmpty());
  Must(model.Observe(inputs_));

  const PointInfo inner = PointOf(model, "w2");
  EXPECT_EQ(inner.bits, 3);
  EXPECT_THAT(inner.candidates, ElementsAre(3, 6));
  EXPECT_EQ(inner.grids.size(), 8);
  EXPECT_EQ(PointOf(model, "w1").bits, 8) << "the first layer";
  const auto [low, high] = std::ranges::minmax(Values(inputs_[0]));
  const AffineParams input = PointOf(model, "image").grids.at(0);
  EXPECT_FLOAT_EQ(input.scale, (high - low) / 255);
  EXPECT_EQ(input.zero_point, -128 - std::lround(low / input.scale));
}

TEST_F(PointsTest, ObserversSwitchByLayerAndOnlyObserveMovesThem) {
  PreparedModel model = Calibrated("activations.observer = 'minmax'");
  const auto scales = [&] {
    return std::pair(PointOf(model, "image").grids[0].scale,
                     PointOf(model, "logits").grids[0].scale);
  };
  const auto before = scales();
  const std::vector<at::Tensor> bright{inputs_[0].mul(4)};
  Must(model.Run(bright));
  EXPECT_EQ(scales(), before);

  Must(model.SetObservers(false, "conv1_*"));
  Must(model.SetQuantizers(false));
  Must(model.Observe(bright));
  EXPECT_EQ(scales().first, before.first);
  EXPECT_GT(scales().second, 2 * before.second);
  EXPECT_THAT(ErrorOf(model.SetObservers(true, "conv9")), HasSubstr("'conv9' matches no"));
}

TEST_F(PointsTest, QuantizersSwitchBetweenFloatAndTheDevice) {
  PreparedModel model = Calibrated("calibration.bias_correction = false\nweights.bits = 4");
  const std::vector<float> in_float = Values(Must(float_model_.Run(inputs_))[0]);
  const std::vector<float> on_device = OnRuntime(model, inputs_[0]);
  const auto outputs = [&] { return Values(Must(model.Run(inputs_))[0]); };
  EXPECT_EQ(outputs(), on_device);
  Must(model.SetQuantizers(false));
  EXPECT_EQ(outputs(), in_float);
  EXPECT_EQ(OnRuntime(model, inputs_[0]), on_device) << "the file has every quantizer";

  Must(model.SetQuantizers(true, "conv3_node", Target::kWeights));
  EXPECT_NE(outputs(), in_float);
  for (const PointInfo& point : Must(model.Points())) {
    EXPECT_EQ(point.quantizer_on, point.name == "w3") << point.name;
  }
}

TEST_F(PointsTest, ALearnedScaleWinsOverTheObserver) {
  PreparedModel model = Calibrated("activations = { bits = 3, observer = 'minmax' }");
  const AffineParams observed = PointOf(model, "stem").grids[0];
  Must(model.Train(training_, held_out_));
  const AffineParams learned = PointOf(model, "stem").grids[0];
  EXPECT_LT(learned.scale, observed.scale);
  Must(model.Observe({inputs_[0].mul(4)}));
  EXPECT_EQ(PointOf(model, "stem").grids[0], learned);
}

TEST_F(PointsTest, PowersOfTwoStaySoInTraining) {
  PreparedModel model = Calibrated(
      "activations = { bits = 3, observer = 'minmax', method = 'tqt', grid = 'power-of-two' }\n"
      "training.scale_learning_rate = 0.1");
  const float observed = PointOf(model, "stem").grids[0].scale;
  Must(model.Train(training_, held_out_));
  const float halvings = std::log2(observed / PointOf(model, "stem").grids[0].scale);
  EXPECT_GE(halvings, 1);
  EXPECT_EQ(halvings, std::round(halvings));
}

TEST_F(PointsTest, TheFloatModelIsUntouchedByTraining) {
  const std::vector<float> before = Values(Must(float_model_.Run(inputs_))[0]);
  PreparedModel model = Prepare("weights.bits = 2\ntraining.batch_norm = 'live'");
  ASSERT_GT(Must(model.Train(training_, held_out_)).best_epoch, 0);
  EXPECT_EQ(Values(Must(model.float_model().Run(inputs_))[0]), before);
}

// One batch of tokens, which fails to load on one call.
class FlakyTokens : public Batches {
 public:
  explicit FlakyTokens(int failing_call) : calls_to_failure_(failing_call) {}

  int64_t count() const override { return 1; }
  Result<TensorBatch> Get(int64_t /*epoch*/, int64_t /*index*/) override {
    if (--calls_to_failure_ == 0) return InvalidArgument("the disk is gone");
    const at::Tensor ids = at::arange(32).view({4, 8});
    return TensorBatch{{ids, ids.new_ones({4, 8})}};
  }

 private:
  int calls_to_failure_;
};

TEST_F(PointsTest, CalibratingAgainAfterAFailureSmoothsOnlyOnce) {
  const FloatModel gpt = Must(FloatModel::Load("tests/end_to_end/testdata/gpt.onnx"));
  // The first pass smooths, and the second observes.
  FlakyTokens tokens(/*failing_call=*/2);
  PreparedModel retried = Must(PreparedModel::Prepare(gpt, {}));
  EXPECT_THAT(ErrorOf(retried.Calibrate(tokens)), HasSubstr("the disk is gone"));
  Must(retried.Calibrate(tokens));
  PreparedModel undisturbed = Must(PreparedModel::Prepare(gpt, {}));
  Must(undisturbed.Calibrate(tokens));
  EXPECT_TRUE(BytesOf(retried) == BytesOf(undisturbed));
}

TEST_F(PointsTest, BadUseIsExplained) {
  PreparedModel model = Prepare("");
  EXPECT_THAT(ErrorOf(model.Save(folder_ / "x.tare")), HasSubstr("'image' has no range yet"));
  EXPECT_THAT(ErrorOf(model.Save(folder_ / "x.npz")), HasSubstr("end its name in .tare"));
  EXPECT_THAT(ErrorOf(model.Run({})), HasSubstr("has 1 inputs, but was given 0"));
  EXPECT_THAT(ErrorOf(model.Run({inputs_[0].flatten(1)})), HasSubstr("but was given [16, 108]"));
  EXPECT_THAT(ErrorOf(model.Observe({inputs_[0].log()})), HasSubstr("'image' holds a NaN"));
  SmallBatches none(0, 0);
  EXPECT_THAT(ErrorOf(model.Calibrate(none)), HasSubstr("no batch"));
  EXPECT_THAT(ErrorOf(model.Train(training_, none)), HasSubstr("0 held out"));
  EXPECT_THAT(ErrorOf(PreparedModel::Prepare(float_model_, {.recipe_text = "weights.bits = 12"})),
              HasSubstr("the device takes at most 8"));
}

}  // namespace
}  // namespace tare
