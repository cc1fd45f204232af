#include "calib/sim/executor.h"

#include <memory>

#include "calib/sim/dynamic.h"
#include "calib/sim/freeze.h"
#include "tests/support/results.h"

namespace tare::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::HasSubstr;

at::Tensor Samples(const std::vector<float>& values, at::IntArrayRef sizes) {
  return View(values, sizes).clone();
}

std::vector<float> Values(const at::Tensor& tensor) { return ToVector<float>(tensor); }

// y = 2 * h, where h = 0.6 * x + 1.
class TwoLayerTest : public testing::Test {
 protected:
  TwoLayerTest() {
    graph_.outputs.push_back({"y", y_});
    graph_.values[x_].grid = {1, 0};
    graph_.values[weights_].channel_grids = {{0.25f, 0, -127, 127}};
    graph_.values[h_].grid = {0.25f, 0};
    graph_.values[y_].grid = {1, 0};
  }

  Graph graph_;
  ValueId x_ = graph_.AddInput("x", {1});
  ValueId weights_ = graph_.AddConstant("w", {1, 1}, std::vector{0.6f});
  ValueId bias_ = graph_.AddConstant("b", {1}, std::vector{1.0f});
  ValueId h_ = Must(graph_.AddNode("h", FullyConnected{}, {x_, weights_, bias_}));
  ValueId y_ = Must(graph_.AddNode("y", LookupTable{Expression() * 2.0f}, {h_}));
};

TEST_F(TwoLayerTest, EachQuantizerSwitchesOnItsOwn) {
  Executor executor(graph_);
  const auto y = [&] {
    return Values(Must(executor.Run({{x_, Samples({3.4f}, {1, 1})}}, {{y_}}))[0]);
  };
  EXPECT_THAT(y(), ElementsAre(5)) << "x is 3, w is 0.5";
  executor.SetQuantizer(weights_, false);
  EXPECT_THAT(y(), ElementsAre(6)) << "h is 2.8, then 2.75; y is 5.5, then 6";
  executor.SetQuantizer(y_, false);
  EXPECT_THAT(y(), ElementsAre(5.5f));
  executor.SetQuantizer(h_, false);
  executor.SetQuantizer(x_, false);
  EXPECT_THAT(y(), ElementsAre(FloatEq(6.08f))) << "the float model";
}

TEST_F(TwoLayerTest, RunsAnyPartOfTheGraph) {
  Executor executor(graph_);
  EXPECT_THAT(Values(Must(executor.Run({{h_, Samples({7}, {1, 1})}}, {{y_}}))[0]), ElementsAre(14));
  EXPECT_THAT(Values(Must(executor.Run({{x_, Samples({3}, {1, 1})}}, {{h_}}))[0]),
              ElementsAre(2.5f));
  EXPECT_THAT(ErrorOf(executor.Run({}, {{y_}})), HasSubstr("input 'x' is needed"));
}

TEST_F(TwoLayerTest, TheBiasIsRoundedOnlyIfInputAndWeightsAre) {
  graph_.values[bias_].constant = std::make_shared<const Elements>(std::vector{1.1f});
  Executor executor(graph_);
  executor.SetQuantizer(h_, false);
  const auto h = [&] {
    return Values(Must(executor.Run({{x_, Samples({0}, {1, 1})}}, {{h_}}))[0]);
  };
  EXPECT_THAT(h(), ElementsAre(1)) << "in steps of 1 * 0.25";
  executor.SetQuantizer(x_, false);
  EXPECT_THAT(h(), ElementsAre(1.1f));
  executor.SetQuantizer(x_, true);
  executor.SetQuantizer(weights_, false);
  EXPECT_THAT(h(), ElementsAre(1.1f));
}

TEST_F(TwoLayerTest, AWatcherSeesWhatTheGridWouldClip) {
  std::vector<float> seen;
  const auto watcher = [&](ValueId /*id*/, const at::Tensor& tensor) {
    seen.push_back(tensor.item<float>());
    return Status();
  };
  Must(Executor(graph_).Run({{x_, Samples({100.3f}, {1, 1})}}, {{y_}}, watcher));
  EXPECT_THAT(seen, ElementsAre(100.3f, 51, 2 * 31.75f));
}

TEST_F(TwoLayerTest, RunsAndFreezesTheMastersAsTheyAreNow) {
  Executor executor(graph_);
  const Executor::Feeds feeds{{x_, Samples({3}, {1, 1})}};
  const at::Tensor weights = executor.parameters().MakeMutable(weights_);
  EXPECT_THAT(Values(Must(executor.Run(feeds, {{y_}}))[0]), ElementsAre(5));
  weights.detach().fill_(2);
  EXPECT_THAT(Values(Must(executor.Run(feeds, {{y_}}))[0]), ElementsAre(14));
  EXPECT_EQ(Freeze(executor.parameters().Current()).values[weights_].elements<int8_t>()[0], 8);
  EXPECT_EQ(graph_.values[weights_].elements<float>()[0], 0.6f) << "the float model is untouched";
}

TEST(ExecutorTest, NamesTheNodeThatASizeDoesNotFit) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1, Dim::Named("height"), 1, 1});
  const ValueId y = Must(graph.AddNode("pool", MaxPool{{{3}}}, {x}));
  EXPECT_THAT(ErrorOf(Executor(graph).Run({{x, Samples({1, 2}, {1, 1, 2, 1, 1})}}, {{y}})),
              HasSubstr("node 'pool': its window spans 3"));
}

TEST(DynamicTest, EachModeHasItsFormula) {
  using enum DynamicRule::Mode;
  const struct {
    const char* why;
    DynamicRule rule;
    std::vector<float> x;
    // In steps of the scale.
    std::vector<float> steps;
    float scale;
  } cases[] = {
      {"the range is widened to 0", {kOnnx}, {2.2f, 3, 4}, {140, 191, 255}, 4.0f / 255},
      {"the zero point is rounded", {kOnnx}, {-1, 0.3f, 3}, {-64, 19, 191}, 4.0f / 255},
      {"scale and clamp share their limits",
       {kOnnx, 8, false, true},
       {0, 0.3f, 1},
       {0, 38, 127},
       1.0f / 127},
      {"signed, for ONNX", {kOnnx, 8, true}, {-2, 0.3f, 1.1f}, {-127, 19, 70}, 2.0f / 127},
      {"reduced to 127, not 128",
       {kPerTensor, 8, false, true},
       {0, 0.3f, 1},
       {0, 38, 127},
       1.0f / 127},
      {"symmetric", {kPerTensor, 8, true}, {-1, 0.3f, 255}, {0, 0, 127}, 2},
      {"symmetric and reduced", {kPerTensor, 8, true, true}, {-127, 3.1f, 9.1f}, {-64, 2, 5}, 2},
      {"16 signed bits are affine", {kPerTensor, 16, true}, {0, 1.4f, 65535}, {0, 1, 65535}, 1},
      {"zeros have a scale", {kPerTensor, 16}, {0, 0, 0}, {0, 0, 0}, 1},
  };
  for (const auto& [why, rule, x, steps, scale] : cases) {
    EXPECT_THAT(Values(RoundDynamically(Samples(x, {1, 3, 1}), rule).div(scale)),
                testing::Pointwise(testing::FloatNear(1e-3), steps))
        << why;
  }
}

TEST(DynamicTest, EachRowOrEachSampleHasItsOwnGrid) {
  const std::vector<float> x{0, 1.4f, 255, 0, 2.8f, 510};
  EXPECT_THAT(Values(RoundDynamically(Samples(x, {1, 2, 3}), {})),
              ElementsAre(0, 1, 255, 0, 2, 510));
  const DynamicRule per_tensor{DynamicRule::Mode::kOnnx};
  EXPECT_THAT(Values(RoundDynamically(Samples(x, {2, 3}), per_tensor)),
              ElementsAre(0, 1, 255, 0, 2, 510));
  EXPECT_THAT(Values(RoundDynamically(Samples(x, {1, 2, 3}), per_tensor)),
              ElementsAre(0, 2, 256, 0, 2, 510));
}

TEST(DynamicTest, NoGradientPassesWhatWasClipped) {
  // 255 is 127.5 steps, which rounds to 128.
  const at::Tensor x = Samples({-1, 255}, {1, 2}).requires_grad_();
  RoundDynamically(x, {DynamicRule::Mode::kPerTensor, 8, true}).mul(3).sum().backward();
  EXPECT_THAT(Values(x.grad()), ElementsAre(3, 0));
}

}  // namespace
}  // namespace tare::sim
