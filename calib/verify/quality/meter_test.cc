#include "calib/verify/quality/meter.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "calib/sim/tensors.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using Aspect = QualityCheck::Aspect;

// An image goes in, and a linear layer gives `columns` numbers for each of `rows`.
Graph Head(const std::string& name, int64_t rows, int64_t columns, std::optional<Op> last = {}) {
  Graph graph;
  const ValueId image = graph.AddInput("x", {1, 100, 100, 3});
  const int64_t depth = 30'000 / rows;
  const ValueId x = Must(graph.AddNode("rows", Reshape{{1, rows, depth}}, {image}));
  const ValueId w = graph.AddConstant("w", {columns, depth}, std::vector<float>(columns * depth));
  const ValueId b = graph.AddConstant("b", {columns}, std::vector<float>(columns));
  ValueId y = Must(graph.AddNode("head", FullyConnected{}, {x, w, b}));
  if (last) y = Must(graph.AddNode("last", *last, {y}));
  graph.outputs.push_back({name, y});
  return graph;
}

Graph MeanOfRows(Graph graph) {
  ValueId& y = graph.outputs[0].value;
  y = Must(graph.AddNode("mean", Mean{{.axes = {1}, .keep_dims = true}}, {y}));
  return graph;
}

at::Tensor Normal(int64_t samples, int64_t rows, int64_t columns, unsigned seed = 0) {
  std::mt19937 random(seed);
  std::vector<float> values(samples * rows * columns);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  return sim::ToTensor(values).view({samples, 1, rows, columns});
}

Quality Measure(const Graph& graph, const at::Tensor& wanted, const at::Tensor& actual,
                const OutputKinds& kinds = {}) {
  std::vector<int64_t> samples(wanted.size(0));
  std::iota(samples.begin(), samples.end(), 0);
  QualityMeter meter(graph, kinds);
  meter.Add({&wanted, 1}, {&actual, 1}, samples);
  return meter.Finish();
}

OutputKinds Stating(OutputKind kind) {
  OutputKinds kinds;
  kinds[static_cast<size_t>(kind)] = {"*"};
  return kinds;
}

TEST(QualityMeterTest, ValuesAreMeasuredAboutTheirMean) {
  const at::Tensor wanted = Normal(200, 1, 50).add(1000);
  const Quality quality = Measure(Head("y", 1, 50), wanted, wanted.add(Normal(200, 1, 50, 1), 0.1));
  EXPECT_NEAR(quality.db(), 20, 0.3);
  EXPECT_NEAR(quality.Worst()->error, 0.1, 0.003);
}

TEST(QualityMeterTest, AColumnThatIsConstantShowsBesideALargeOne) {
  const at::Tensor wanted = Normal(100, 1, 2).mul(sim::ToTensor(std::vector{100.0f, 0.1f}));
  const Quality quality =
      Measure(Head("y", 1, 2), wanted, wanted.mul(sim::ToTensor(std::vector{1.0f, 0.0f})));
  EXPECT_EQ(quality.Worst()->aspect, Aspect::kWorstColumn);
  EXPECT_EQ(quality.Worst()->column, 1);
  EXPECT_NEAR(quality.db(), 0, 0.2);
  EXPECT_FALSE(quality.IsNoBetterThanConstant());
}

TEST(QualityMeterTest, QuietSamplesShowBesideLoudOnes) {
  // Two of each sign, so that the mean is 0.
  const at::Tensor half = Normal(20, 1, 500);
  half.slice(0, 0, 4).mul_(0.02);
  const at::Tensor wanted = half.repeat({2, 1, 1, 1});
  wanted.slice(0, 20).neg_();
  const Quality quality =
      Measure(Head("y", 1, 500), wanted, wanted.add(Normal(40, 1, 500, 1), 0.02));
  EXPECT_EQ(quality.Worst()->aspect, Aspect::kWorstSamples);
  EXPECT_NEAR(quality.Worst()->error, 1, 0.1);
}

TEST(QualityMeterTest, RareScoresAreMeasuredThroughTheirSigmoid) {
  const at::Tensor wanted = Normal(20, 100, 1).mul(100).sub(800);
  wanted.select(2, 0).fill_(std::log(3));
  const at::Tensor actual = wanted.clone();
  actual.select(2, 0).fill_(0);
  const Quality quality = Measure(Head("y", 100, 1), wanted, actual);
  EXPECT_EQ(quality.Worst()->kind, OutputKind::kScores);
  // From three quarters to a half.
  EXPECT_NEAR(quality.Worst()->error, 1.0 / 3, 1e-5);
}

TEST(QualityMeterTest, SmallProbabilitiesAreMeasuredAgainstTheirOwnSpread) {
  const at::Tensor wanted = Normal(100, 1, 1).sub(7).sigmoid();
  const Graph graph = Head("y", 1, 1, LookupTable{Apply(Function::kSigmoid, Expression())});
  EXPECT_NEAR(Measure(graph, wanted, wanted.mean().expand_as(wanted)).db(), 0, 0.01);
}

TEST(QualityMeterTest, TokensAreMeasuredByTheirDivergence) {
  const at::Tensor wanted = sim::ToTensor(std::vector{0.0f, 0.0f}).view({1, 1, 1, 2});
  const at::Tensor actual = sim::ToTensor(std::vector{7.0f, 7 + std::log(3.0f)}).view_as(wanted);
  const Quality quality = Measure(Head("y", 1, 2), wanted, actual, Stating(OutputKind::kTokens));
  ASSERT_EQ(quality.checks.size(), 1);
  EXPECT_NEAR(quality.checks[0].error, 0.5 * std::log(2) + 0.5 * std::log(2.0 / 3), 1e-6);
}

TEST(QualityMeterTest, TheKindComesFromTheGraphOrTheValues) {
  const at::Tensor symmetric = Normal(50, 1, 100);
  const struct {
    const char* why;
    Graph graph;
    at::Tensor values;
    OutputKind kind;
  } cases[] = {
      {"an embedding", Head("y", 1, 100), symmetric.mul(3), OutputKind::kValues},
      {"a waveform", Head("y", 1, 100, LookupTable{Apply(Function::kTanh, Expression())}),
       symmetric.exp().tanh(), OutputKind::kValues},
      {"a few stand out", Head("y", 1, 100), symmetric.exp().sub(1), OutputKind::kClasses},
      {"its name", Head("Logits", 1, 100), symmetric, OutputKind::kClasses},
      {"a softmax", Head("y", 1, 100, Softmax{}), symmetric.softmax(-1), OutputKind::kClasses},
      {"a sigmoid", Head("y", 1, 100, LookupTable{Apply(Function::kSigmoid, Expression())}),
       symmetric.sigmoid(), OutputKind::kScores},
      {"a mean of sigmoids",
       MeanOfRows(Head("y", 4, 100, LookupTable{Apply(Function::kSigmoid, Expression())})),
       symmetric.sigmoid(), OutputKind::kScores},
      {"a mean of softmaxes", MeanOfRows(Head("y", 4, 100, Softmax{})),
       symmetric.mul(0.01).softmax(-1), OutputKind::kClasses},
      {"a mean of other values", MeanOfRows(Head("y", 4, 100)), symmetric, OutputKind::kValues},
      {"within the image", Head("y", 1, 100), symmetric.mul(5).add(50), OutputKind::kPixels},
  };
  for (const auto& c : cases) {
    const Quality quality = Measure(c.graph, c.values, c.values);
    EXPECT_EQ(quality.Worst()->kind, c.kind) << c.why;
    EXPECT_EQ(quality.db(), 120) << c.why;
  }
}

TEST(QualityMeterTest, ANanIsTheWorstAndAMaskIsNoMeasure) {
  const at::Tensor wanted = Normal(20, 1, 30);
  wanted.select(3, 0).fill_(-INFINITY);
  const at::Tensor actual = wanted.clone();
  EXPECT_EQ(Measure(Head("y", 1, 30), wanted, actual).db(), 120);
  actual[13].select(2, 1).fill_(NAN);
  const Quality quality = Measure(Head("y", 1, 30), wanted, actual);
  EXPECT_EQ(quality.db(), -120);
  EXPECT_EQ(quality.worst_samples.at(0).index, 13);
  EXPECT_TRUE(
      Measure(Head("y", 1, 30), wanted, actual, Stating(OutputKind::kIgnored)).checks.empty());
}

}  // namespace
}  // namespace tare
