// The executor's gradients, against the formulas of docs/reference/quantizers.md and the chain
// rule.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <random>

#include "calib/sim/executor.h"
#include "tests/support/results.h"

namespace tare::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;

at::Tensor Leaf(const std::vector<float>& values, at::IntArrayRef sizes) {
  return View(values, sizes).clone().set_requires_grad(true);
}

std::vector<float> Uniform(size_t count, float reach, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& x : values) x = std::uniform_real_distribution(-reach, reach)(random);
  return values;
}

void ExpectNear(const at::Tensor& got, const std::vector<double>& want, const char* what) {
  const std::vector<float> values = ToVector<float>(got);
  ASSERT_EQ(values.size(), want.size()) << what;
  for (size_t i = 0; i < want.size(); ++i) {
    ASSERT_NEAR(values[i], want[i], 2e-4 * (1 + std::abs(want[i]))) << what << " " << i;
  }
}

// One value through LSQ.
struct Rounded {
  Rounded(double x, const AffineParams& grid, int64_t sharing) {
    const double low = grid.min - grid.zero_point;
    const double high = grid.max - grid.zero_point;
    const double u = x / grid.scale;
    const double n = std::clamp(std::nearbyint(u), low, high);
    y = n * grid.scale;
    dy_dx = u >= low - 0.5 && u <= high + 0.5 ? 1 : 0;
    dy_dlog_scale = grid.scale * (n - dy_dx * u) / std::sqrt(high * static_cast<double>(sharing));
  }

  double y;
  double dy_dx;
  double dy_dlog_scale;
};

std::unique_ptr<Quantizer> Lsq(Target target) {
  return Must(Registry().MakeQuantizer(target, "lsq", {GridKind::kSymmetric, -8, 7}));
}

class LayerGradientTest : public testing::TestWithParam<int32_t> {};

// Large enough for several tasks, with a short last one. Scales are powers of two, so that
// doubles round as the device does. With 12 bits the layer is hybrid.
TEST_P(LayerGradientTest, ReachesEveryParameterOfAQuantizedLayer) {
  constexpr int64_t kSamples = 7001;
  constexpr int64_t kInputs = 4;
  constexpr int64_t kOutputs = 5;
  const int32_t half = 1 << (GetParam() - 1);
  const AffineParams x_grid{0.25f, 1, -8, 7};
  const AffineParams y_grid{2.0f / static_cast<float>(half), -2, -half, half - 1};
  const std::vector<float> xs = Uniform(kSamples * kInputs, 2.5f, 1);
  const std::vector<float> ws = Uniform(kOutputs * kInputs, 1, 2);
  std::vector<float> bs = Uniform(kOutputs, 1, 3);
  for (float& bias : bs) bias = std::round(bias * 4096) / 4096;
  const std::vector<float> dl_dy = Uniform(kSamples * kOutputs, 1, 4);

  Graph graph;
  const ValueId x = graph.AddInput("x", {kInputs});
  const ValueId w = graph.AddConstant("w", {kOutputs, kInputs}, ws);
  const ValueId b = graph.AddConstant("b", {kOutputs}, bs);
  const ValueId y = Must(graph.AddNode("y", FullyConnected{{{.min = 0}}}, {x, w, b}));
  graph.values[x].grid = x_grid;
  graph.values[y].grid = y_grid;
  for (const float scale : {0.125f, 0.0625f, 0.25f, 0.125f, 0.03125f}) {
    graph.values[w].channel_grids.push_back({scale, 0, -8, 7});
  }

  std::vector<double> want_y;
  std::vector<double> dl_dx(xs.size());
  std::vector<double> dl_dw(ws.size());
  std::vector<double> dl_db(kOutputs);
  std::vector<double> dl_dw_scales(kOutputs);
  double dl_dx_scale = 0;
  double dl_dy_scale = 0;
  for (int64_t n = 0; n < kSamples; ++n) {
    for (int64_t o = 0; o < kOutputs; ++o) {
      const AffineParams& w_grid = graph.values[w].channel_grids[o];
      const auto input = [&](int64_t i) { return Rounded(xs[n * kInputs + i], x_grid, kInputs); };
      const auto weight = [&](int64_t i) { return Rounded(ws[o * kInputs + i], w_grid, kInputs); };
      const double bias_step = x_grid.scale * w_grid.scale;
      double sum = GetParam() > 8 ? bs[o] : std::nearbyint(bs[o] / bias_step) * bias_step;
      for (int64_t i = 0; i < kInputs; ++i) sum += input(i).y * weight(i).y;
      const Rounded output(std::max(sum, 0.0), y_grid, kOutputs);
      want_y.push_back(output.y);

      dl_dy_scale += dl_dy[n * kOutputs + o] * output.dy_dlog_scale;
      // At 0 itself either slope of the ReLU is right.
      const bool active = GetParam() > 8 ? sum >= 0 : sum > 0;
      const double dl_dsum = active ? dl_dy[n * kOutputs + o] * output.dy_dx : 0;
      dl_db[o] += dl_dsum;
      for (int64_t i = 0; i < kInputs; ++i) {
        dl_dx[n * kInputs + i] += dl_dsum * weight(i).y * input(i).dy_dx;
        dl_dx_scale += dl_dsum * weight(i).y * input(i).dy_dlog_scale;
        dl_dw[o * kInputs + i] += dl_dsum * input(i).y * weight(i).dy_dx;
        dl_dw_scales[o] += dl_dsum * input(i).y * weight(i).dy_dlog_scale;
      }
    }
  }

  const auto activations = Lsq(Target::kActivations);
  const auto weights = Lsq(Target::kWeights);
  const at::Tensor x_scale = Leaf({0}, {1});
  const at::Tensor y_scale = Leaf({0}, {1});
  const at::Tensor w_scales = Leaf(std::vector<float>(kOutputs), {kOutputs});
  Executor executor(graph);
  executor.SetLearner(x, {activations.get(), x_scale});
  executor.SetLearner(y, {activations.get(), y_scale});
  executor.SetLearner(w, {weights.get(), w_scales});
  const at::Tensor w_master = executor.parameters().MakeMutable(w).set_requires_grad(true);
  const at::Tensor b_master = executor.parameters().MakeMutable(b).set_requires_grad(true);
  const at::Tensor fed = Leaf(xs, {kSamples, kInputs});
  const at::Tensor got = Must(executor.Run({{x, fed}}, {{y}}))[0];
  got.backward(View(dl_dy, {kSamples, kOutputs}));

  ExpectNear(got, want_y, "y");
  ExpectNear(fed.grad(), dl_dx, "x");
  ExpectNear(w_master.grad(), dl_dw, "weights");
  ExpectNear(b_master.grad(), dl_db, "bias");
  ExpectNear(x_scale.grad(), {dl_dx_scale}, "scale of x");
  ExpectNear(w_scales.grad(), dl_dw_scales, "scales of the weights");
  ExpectNear(y_scale.grad(), {dl_dy_scale}, "scale of y");
}

INSTANTIATE_TEST_SUITE_P(OutputBits, LayerGradientTest, testing::Values(4, 12));

// Stands for a program's own quantizer, of which the executor knows no rule.
class Opaque : public Quantizer {
 public:
  explicit Opaque(const Quantizer& inner) : inner_(inner) {}

  bool LearnsScale() const override { return true; }
  float Backward(std::span<const float> steps, const StepLimits& limits,
                 std::span<float> gradient) const override {
    return inner_.Backward(steps, limits, gradient);
  }

 private:
  const Quantizer& inner_;
};

// The second sum reads the first, and so passes a gradient to codes that never were floats.
TEST(GradientTest, PassesThroughResidualSums) {
  constexpr int64_t kSamples = 9001;
  constexpr int64_t kChannels = 4;
  const std::vector<float> as = Uniform(kSamples * kChannels, 2, 1);
  const std::vector<float> bs = Uniform(kSamples * kChannels, 4, 2);
  const std::vector<float> dl_dy = Uniform(kSamples * kChannels, 1, 3);
  Graph graph;
  const ValueId a = graph.AddInput("a", {kChannels});
  const ValueId b = graph.AddInput("b", {kChannels});
  const ValueId sum = Must(graph.AddNode("sum", Add{}, {a, b}));
  const ValueId y = Must(graph.AddNode("y", Add{{{.min = 0}}}, {sum, b}));
  // No sum is a tie, which the device would round up.
  const AffineParams a_grid{0.375f, 1, -8, 7};
  const AffineParams b_grid{0.75f, -2, -8, 7};
  const AffineParams sum_grid{0.625f, 0, -8, 7};
  const AffineParams y_grid{0.875f, -1, -8, 7};
  graph.values[a].grid = a_grid;
  graph.values[b].grid = b_grid;
  graph.values[sum].grid = sum_grid;
  graph.values[y].grid = y_grid;

  std::vector<float> slopes;
  std::vector<double> dl_da;
  std::vector<double> dl_db;
  double dl_dsum_scale = 0;
  double dl_dy_scale = 0;
  for (size_t i = 0; i < as.size(); ++i) {
    const double right = Rounded(bs[i], b_grid, kChannels).y;
    const Rounded first(Rounded(as[i], a_grid, kChannels).y + right, sum_grid, kChannels);
    const Rounded second(std::max(first.y + right, 0.0), y_grid, kChannels);
    // At 0 itself either slope of the ReLU is right.
    const double slope = first.y + right == 0 ? 0 : dl_dy[i];
    const double dl_dsum = first.y + right > 0 ? slope * second.dy_dx : 0;
    dl_dy_scale += slope * second.dy_dlog_scale;
    dl_dsum_scale += dl_dsum * first.dy_dlog_scale;
    dl_da.push_back(dl_dsum * first.dy_dx);
    dl_db.push_back(dl_dsum * (first.dy_dx + 1));
    slopes.push_back(static_cast<float>(slope));
  }

  const auto lsq = Lsq(Target::kActivations);
  const Opaque opaque(*lsq);
  for (const Quantizer* quantizer : std::array<const Quantizer*, 2>{lsq.get(), &opaque}) {
    const at::Tensor sum_scale = Leaf({0}, {1});
    const at::Tensor y_scale = Leaf({0}, {1});
    Executor executor(graph);
    executor.SetLearner(sum, {quantizer, sum_scale});
    executor.SetLearner(y, {quantizer, y_scale});
    const at::Tensor fed_a = Leaf(as, {kSamples, kChannels});
    const at::Tensor fed_b = Leaf(bs, {kSamples, kChannels});
    Must(executor.Run({{a, fed_a}, {b, fed_b}}, {{y}}))[0].backward(
        View(slopes, {kSamples, kChannels}));
    ExpectNear(fed_a.grad(), dl_da, "a");
    ExpectNear(fed_b.grad(), dl_db, "b");
    ExpectNear(sum_scale.grad(), {dl_dsum_scale}, "scale of the first sum");
    ExpectNear(y_scale.grad(), {dl_dy_scale}, "scale of y");
  }
}

TEST(GradientTest, OneScaleForAllWeightsGetsTheSumOverAll) {
  const std::vector<float> ws{0.3f, -5, 1.1f, 2};
  const std::vector<AffineParams> grids(2, {0.25f, 0, -8, 7});
  const auto lsq = Lsq(Target::kWeights);
  const at::Tensor log_scale = Leaf({0}, {1});
  RoundWeights(Leaf(ws, {2, 2}), PackGrids(grids), {lsq.get(), log_scale})
      .mul(0.25)
      .sum()
      .backward();
  double want = 0;
  for (const float w : ws) want += Rounded(w, grids[0], 4).dy_dlog_scale;
  ExpectNear(log_scale.grad(), {want}, "scale");
}

TEST(GradientTest, ATableHasTheSlopeAcrossEachCell) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {3});
  const ValueId y =
      Must(graph.AddNode("y", LookupTable{Apply(Function::kSqrt, Expression())}, {x}));
  graph.values[x].grid = {0.5f, 0};
  graph.values[y].grid = {0.125f, 0};
  const at::Tensor fed = Leaf({4, 0, -1}, {1, 3});
  Must(Executor(graph).Run({{x, fed}}, {{y}}))[0].sum().backward();
  ExpectNear(fed.grad(), {(std::sqrt(4.25) - std::sqrt(3.75)) / 0.5, 0, 0}, "x");
}

// y = batch_norm(w * x + 1), in two channels. The second has a gamma of 0.
class BatchNormTest : public testing::Test {
 protected:
  BatchNormTest() {
    const auto pair = [&](float a, float b) {
      return graph_.AddConstant("", {2}, std::vector{a, b});
    };
    inputs_ = {x_,         graph_.AddConstant("w", {2, 1}, std::vector{0.8f, 0.8f}),
               pair(1, 1), pair(3, 0),
               pair(5, 7), pair(0.5f, 0),
               pair(4, 1)};
    y_ = Must(graph_.AddNode("y", FullyConnected{{.batch_norm_epsilon = 1e-7f}}, inputs_));
    graph_.values[inputs_[Weighted::kWeights]].channel_grids.assign(2, {0.5f, 0, -8, 7});
  }

  Graph graph_;
  ValueId x_ = graph_.AddInput("x", {1});
  std::vector<ValueId> inputs_;
  ValueId y_ = 0;
};

TEST_F(BatchNormTest, FrozenStatisticsAreFoldedBeforeRounding) {
  Executor executor(graph_);
  const auto learn = [&](size_t i) {
    return executor.parameters().MakeMutable(inputs_[i]).set_requires_grad(true);
  };
  const at::Tensor weights = learn(Weighted::kWeights);
  const at::Tensor gamma = learn(Weighted::kGamma);
  const at::Tensor y = Must(executor.Run({{x_, Leaf({2}, {1, 1})}}, {{y_}}))[0];
  // c = 3 / 2, and c * w = 1.2 rounds to 1.
  ExpectNear(y, {1 * 2 + 5 + 1.5 * (1 - 0.5), 7}, "y");
  y.sum().backward();
  ExpectNear(weights.grad(), {1.5 * 2, 0}, "weights");
  ExpectNear(gamma.grad(), {(0.8 * 2 + 1 - 0.5) / 2, 0.8 * 2 + 1}, "gamma");
}

TEST_F(BatchNormTest, LiveStatisticsAreTheBatchsAndMoveTheStoredOnes) {
  Executor executor(graph_);
  const at::Tensor mean = executor.parameters().MakeMutable(inputs_[Weighted::kMean]);
  const at::Tensor variance = executor.parameters().MakeMutable(inputs_[Weighted::kVariance]);
  const at::Tensor gamma =
      executor.parameters().MakeMutable(inputs_[Weighted::kGamma]).set_requires_grad(true);
  executor.SetLiveBatchNorm(true);
  const at::Tensor y = Must(executor.Run({{x_, Leaf({0, 3}, {2, 1})}}, {{y_}}))[0];
  ExpectNear(y, {5 - 3, 7, 5 + 3, 7}, "y");
  // The rounded weight over c is 2 / 3, so the sums are 1 and 3: unbiased, a variance of 2.
  EXPECT_THAT(ToVector<float>(mean), ElementsAre(FloatNear(0.65f, 1e-6f), FloatNear(0.1f, 1e-6f)));
  EXPECT_THAT(ToVector<float>(variance),
              ElementsAre(FloatNear(3.8f, 1e-6f), FloatNear(0.9f, 1e-6f)));
  y.square().sum().backward();
  EXPECT_TRUE(gamma.grad().isfinite().all().item<bool>());
}

// Long enough that the queries go in several chunks.
TEST(AttentionGradientTest, IsThatOfTheFormulaSpelledOut) {
  constexpr int64_t kTokens = 600;
  for (const int32_t capacity : {0, 600}) {
    Graph graph{.purpose = Purpose::kDevice};
    Executor::Feeds feeds;
    std::vector<ValueId> operands;
    std::vector<at::Tensor> copies;
    for (const int64_t heads : {4, 2, 2}) {
      const std::vector<float> values = Uniform(kTokens * heads * 3, 2, operands.size());
      operands.push_back(graph.AddInput("x", {1, kTokens, heads, 3}));
      feeds[operands.back()] = Leaf(values, {1, 1, kTokens, heads, 3});
      copies.push_back(Leaf(values, {kTokens, heads, 3}));
    }
    operands.push_back(
        graph.AddConstant("mask", {1, 1}, std::vector<int64_t>{1}, ElementType::kBool));
    operands.push_back(graph.AddConstant("bias", {1, 1}, std::vector<float>{0}));
    const ValueId output = Must(graph.AddNode("y", Attention{0.5f, capacity}, operands));
    const at::Tensor weights = Leaf(Uniform(kTokens * 12, 1, 7), {kTokens, 4, 3}).detach();
    Must(Executor(graph).Run(feeds, {&output, 1}))[0].mul(weights).sum().backward();

    const auto by_head = [&](size_t i) {
      return copies[i].repeat_interleave(4 / copies[i].size(1), 1).transpose(0, 1);
    };
    at::Tensor scores = by_head(0).matmul(by_head(1).mT()).mul(0.5);
    if (capacity > 0) scores = scores.add(scores.new_full({kTokens, kTokens}, -INFINITY).triu(1));
    scores.softmax(-1).matmul(by_head(2)).transpose(0, 1).mul(weights).sum().backward();
    for (size_t i = 0; i < copies.size(); ++i)
      ExpectNear(feeds[operands[i]].grad(), ToVector<double>(copies[i].grad().to(at::kDouble)),
                 "operand");
  }
}

}  // namespace
}  // namespace tare::sim
