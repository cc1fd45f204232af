// Drives every operator through the float engine, the simulator and the runtime.
#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "calib/engine/engine.h"
#include "calib/engine/feeds.h"
#include "calib/ptq/calibrator.h"
#include "models/passes/reference.h"
#include "models/serialize/serialize.h"
#include "sdk/base/testing.h"
#include "tests/conformance/table.h"

namespace tare::conformance {
namespace {

constexpr uint32_t kSeeds = 90;
constexpr int64_t kSamples = 2;

RandomGraph DrawOperator(const Row& row, uint32_t seed) {
  RandomGraph random(seed);
  const ValueId x = random.Input(random.DrawSizes(random.Int(row.min_rank, row.max_rank)));
  random.graph().outputs.push_back({"y", row.draw(random, x)});
  return random;
}

std::vector<float> RunOnTorch(const Graph& graph, const std::vector<Array>& data) {
  return Must(MakeTorchEngine(graph)->Run(data))[0].values;
}

std::vector<float> RunOnRuntime(const Graph& calibrated, const std::vector<Array>& data,
                                int threads) {
  const std::vector<std::byte> file = Must(Serialize(Freeze(calibrated)));
  const Graph frozen = Must(Deserialize(file));
  return Must(Must(MakeRuntimeEngine(file, frozen, threads))->Run(data))[0].values;
}

class OperatorTest : public testing::TestWithParam<Row> {
 protected:
  OperatorTest() { SetTorchThreads(1); }
};

TEST_P(OperatorTest, FloatMatchesANaiveLoop) {
  for (uint32_t seed = 0; seed < kSeeds / 3; ++seed) {
    RandomGraph random = DrawOperator(GetParam(), seed);
    const std::vector<Array> data = random.DrawData(kSamples);
    const std::vector<float> actual = RunOnTorch(random.graph(), data);

    // The last sample, which a mix-up of samples would not leave intact.
    std::vector<std::vector<double>> inputs;
    inputs.reserve(data.size());
    for (const Array& array : data) {
      inputs.emplace_back(array.values.end() - std::ssize(array.values) / kSamples,
                          array.values.end());
    }
    const std::vector<double> expected = RunReference(random.graph(), inputs)[0];
    ASSERT_EQ(actual.size(), kSamples * expected.size()) << "seed " << seed;
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(actual[actual.size() - expected.size() + i], expected[i],
                  1e-4 * (1 + std::abs(expected[i])))
          << "seed " << seed << ", element " << i;
    }
  }
}

// Two implementations that agree might share a wrong formula.
TEST_P(OperatorTest, SimulatorIsWithinAStepOfFloat) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    RandomGraph random = DrawOperator(GetParam(), seed);
    const std::vector<Array> data = random.DrawData(kSamples);
    const Graph calibrated = random.Calibrate(data);
    const std::vector<float> simulated = RunOnTorch(calibrated, data);

    const ValueId output = calibrated.outputs[0].value;
    const AffineParams grid = calibrated.values[output].grid.value();
    sim::Executor executor(calibrated);
    executor.SetQuantizer(output, false);
    const at::Tensor unrounded =
        Must(executor.Run(ToFeeds(calibrated, data), std::vector{output}))[0].contiguous();
    for (size_t i = 0; i < simulated.size(); ++i) {
      const float expected = std::clamp(sim::SpanOf<float>(unrounded)[i],
                                        Dequantize(grid.min, grid), Dequantize(grid.max, grid));
      // Half a step for rounding the output, and the rest for rounding the bias.
      ASSERT_NEAR(simulated[i], expected, 1.001 * grid.scale)
          << "seed " << seed << ", element " << i;
    }
  }
}

TEST_P(OperatorTest, RuntimeGivesTheSimulatorsBytes) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph random = DrawOperator(GetParam(), seed);
    const std::vector<Array> data = random.DrawData(kSamples);
    const Graph calibrated = random.Calibrate(data);
    const std::vector<float> simulated = RunOnTorch(calibrated, data);

    ASSERT_EQ(RunOnRuntime(calibrated, data, seed % 10 == 0 ? 3 : 1), simulated);
    // Writing the file changes no number.
    ASSERT_EQ(RunOnTorch(Must(Deserialize(Must(Serialize(Freeze(calibrated))))), data), simulated);
  }
}

INSTANTIATE_TEST_SUITE_P(All, OperatorTest, testing::ValuesIn(Rows().begin(), Rows().end()),
                         [](const auto& row) { return std::string(row.param.name); });

TEST(ConformanceTest, EveryOperatorHasARow) {
  std::set<size_t> drawn;
  for (const Row& row : Rows()) drawn.insert(DrawOperator(row, 0).graph().nodes.back().op.index());
  EXPECT_EQ(drawn.size(), std::variant_size_v<Op>);
}

// A float32 sum of these would round. The bias takes all but a few units back
// out, so that each unit shows in the output.
TEST(ConformanceTest, SumsPastFloatPrecisionAreExact) {
  const struct {
    const char* why;
    int32_t window;
    int64_t channels;
  } cases[] = {
      {"split by input channel", 3, 301},
      {"too large a window to split", 25, 1},
  };
  for (const auto& [why, window, channels] : cases) {
    const int64_t depth = int64_t{window} * window * channels;
    constexpr int64_t kOutputs = 16;
    Graph graph;
    const ValueId x = graph.AddInput("x", {1, window, window, channels});
    const ValueId weights = graph.AddConstant("w", {kOutputs, window, window, channels},
                                              std::vector<int8_t>(kOutputs * depth, 127));
    const ValueId bias = graph.AddConstant(
        "b", {kOutputs},
        std::vector<int32_t>(kOutputs, static_cast<int32_t>(5 - depth * 127 * 255)));
    const ValueId y =
        Must(graph.AddNode("conv", Conv{{}, {{window}, {window}}}, {x, weights, bias}));
    graph.outputs.push_back({"y", y});
    graph.values[x].grid = {1, -128};
    graph.values[weights].channel_scales.assign(kOutputs, 1);
    graph.values[y].grid = {1, 0};

    const std::vector<Array> data{
        {{1, 1, window, window, channels}, std::vector<float>(depth, 255)}};
    EXPECT_THAT(RunOnTorch(graph, data), testing::Each(5)) << why;
    EXPECT_THAT(RunOnRuntime(graph, data, 1), testing::Each(5)) << why;
  }
}

}  // namespace
}  // namespace tare::conformance
