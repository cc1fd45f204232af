// Drives every operator through the float engine, the simulator and the runtime.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "calib/sim/feeds.h"
#include "calib/sim/freeze.h"
#include "calib/verify/engine.h"
#include "models/graph/roles.h"
#include "models/graph/selection.h"
#include "models/quant/precision.h"
#include "models/serialize/serialize.h"
#include "tests/conformance/engines.h"
#include "tests/conformance/table.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/float_reference.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

constexpr uint32_t kSeeds = 216;
constexpr int64_t kSamples = 2;

// The runtime refuses NaN as an input, so a first layer makes it of the number 7.
void TurnSomeInputsIntoNan(Graph& graph, std::vector<Array>& data) {
  const Expression x;
  const Expression nan_at_seven = x + Apply(Function::kKeep, IsZero(x - 7.0f), NAN);
  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  for (size_t i = 0; i < data.size(); ++i) {
    const ValueId input = graph.inputs[i].value;
    if (graph.values[input].holds_integers()) continue;
    for (size_t at = i % data[i].values.size(); at < data[i].values.size(); at += 23)
      data[i].values[at] = 7;
    const ValueId changed = Must(graph.AddNode("nan", LookupTable{nan_at_seven}, {input}));
    for (Node& node : nodes) std::ranges::replace(node.inputs, input, changed);
  }
  graph.nodes.insert(graph.nodes.end(), nodes.begin(), nodes.end());
}

// Seeds go through the flavors fastest.
Widths WidthsOf(uint32_t seed) {
  using enum Widths;
  constexpr std::array kWidths{kInt8,   kNarrow, kMixed,    kFloat, kInt8,
                               kNarrow, kInt16,  kDecoding, kMixed};
  return kWidths.at(seed / 3 % kWidths.size());
}

class OperatorTest : public testing::TestWithParam<Row> {
 protected:
  OperatorTest() { SetTorchThreads(1); }
};

TEST_P(OperatorTest, FloatEngineAndFloatLayerMatchANaiveLoop) {
  for (uint32_t seed = 0; seed < kSeeds / 5; ++seed) {
    RandomGraph random = DrawOperator(GetParam(), seed);
    // The loop counts only as far as a double does.
    if (GetParam().takes_integers && random.flavor() == Flavor::kSaturated) continue;
    const std::vector<Array> data = random.DrawData(kSamples);
    // The last sample, which a mix-up of samples would not leave intact.
    std::vector<std::vector<double>> inputs;
    inputs.reserve(data.size());
    for (const Array& array : data) {
      inputs.emplace_back(array.values.end() - std::ssize(array.values) / kSamples,
                          array.values.end());
    }
    const Graph kept = random.Calibrate(data, Widths::kFloat);

    const std::vector<float> on_runtime = RunOnRuntime(kept, data, 1);
    ASSERT_EQ(RunOnRuntime(kept, data, 3), on_runtime) << "seed " << seed;
    for (const Purpose purpose : {Purpose::kReference, Purpose::kDevice}) {
      Graph graph = random.graph();
      graph.purpose = purpose;
      const std::vector<double> expected = RunReference(graph, inputs)[0];
      const std::vector<float> actual =
          purpose == Purpose::kDevice ? on_runtime : RunOnTorch(graph, data);
      ASSERT_EQ(actual.size(), kSamples * expected.size()) << "seed " << seed;
      for (size_t i = 0; i < expected.size(); ++i) {
        ASSERT_NEAR(actual[actual.size() - expected.size() + i], expected[i],
                    1e-4 * (1 + std::abs(expected[i])))
            << "seed " << seed << ", element " << i;
      }
    }
  }
}

// Two implementations that agree might share a wrong formula.
TEST_P(OperatorTest, SimulatorIsWithinAStepOfFloat) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    RandomGraph random = DrawOperator(GetParam(), seed);
    const std::vector<Array> data = random.DrawData(kSamples);
    const Graph calibrated = random.Calibrate(data, WidthsOf(seed));
    const std::vector<float> simulated = RunOnTorch(calibrated, data);

    const ValueId output = calibrated.outputs[0].value;
    // An argmax has none, nor has a float layer.
    if (!calibrated.values[output].grid) continue;
    const AffineParams grid = calibrated.values[output].grid.value();
    sim::Executor executor(calibrated);
    executor.SetQuantizer(output, false);
    const at::Tensor unrounded =
        Must(executor.Run(ToFeeds(calibrated, data), std::vector{output}))[0].contiguous();
    for (size_t i = 0; i < simulated.size(); ++i) {
      const float expected = std::clamp(sim::SpanOf<float>(unrounded)[i],
                                        Dequantize(grid.min, grid), Dequantize(grid.max, grid));
      // Half a step for rounding the output, and the rest for rounding the bias.
      ASSERT_NEAR(simulated[i], expected, 1.001 * grid.scale + 1e-6 * std::abs(expected))
          << "seed " << seed << ", element " << i;
    }
  }
}

TEST_P(OperatorTest, RuntimeGivesTheSimulatorsBytes) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph random = DrawOperator(GetParam(), seed);
    const std::vector<Array> data = random.DrawData(kSamples);
    const Graph calibrated = random.Calibrate(data, WidthsOf(seed));
    const auto [shape, simulated, integers] = FromTorch(calibrated, data);
    const Array actual = FromRuntime(calibrated, data, seed % 10 == 0 ? 3 : 1);
    ASSERT_NO_FATAL_FAILURE(ExpectAlike(actual.values, simulated));
    ASSERT_EQ(actual.integers, integers);
    // Writing the file changes no number.
    ASSERT_EQ(RunOnTorch(Must(Deserialize(Must(Serialize(Freeze(calibrated))))), data), simulated);
  }
}

TEST_P(OperatorTest, TrainingsForwardPassGivesTheRuntimesBytes) {
  for (uint32_t seed = 0; seed < kSeeds / 2; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph random = DrawOperator(GetParam(), seed);
    const std::vector<Array> data = random.DrawData(kSamples);
    const Graph calibrated = random.Calibrate(data, WidthsOf(seed));
    const sim::Executor::Feeds feeds = ToFeeds(calibrated, data);
    for (const auto& [id, tensor] : feeds) tensor.requires_grad_(tensor.is_floating_point());
    const at::Tensor y =
        Must(sim::Executor(calibrated).Run(feeds, ValuesOf(calibrated.outputs)))[0];
    ASSERT_NO_FATAL_FAILURE(
        ExpectAlike(sim::ToVector<float>(y.to(at::kFloat)), RunOnRuntime(calibrated, data, 1)));
    const Node& last = calibrated.nodes.back();
    if (FindUnquantizable(calibrated)[calibrated.outputs[0].value] || IsEmbedding(last.op))
      continue;
    y.square().sum().backward();
    ASSERT_TRUE(feeds.begin()->second.grad().isfinite().all().item<bool>());
  }
}

TEST_P(OperatorTest, SoDoFloatLayersForZerosSubnormalsInfinitiesAndNan) {
  for (uint32_t seed = 0; seed < kSeeds / 4; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph random = DrawOperator(GetParam(), seed);
    std::vector<Array> data = random.DrawData(HasCounts(random.graph()) ? 1 : kSamples);
    Graph calibrated = random.Calibrate(data, Widths::kFloat);
    random.AddExtremes(data);
    if (seed % 2 == 0) TurnSomeInputsIntoNan(calibrated, data);
    ASSERT_NO_FATAL_FAILURE(
        ExpectAlike(RunOnRuntime(calibrated, data, 1), RunOnTorch(calibrated, data)));
  }
}

// The files stay among the test's outputs, as seeds for libFuzzer.
TEST_P(OperatorTest, MutantsOfItsFilesFindNoFault) {
  for (uint32_t seed = 0; seed < 9; ++seed) {
    RandomGraph random = DrawOperator(GetParam(), seed);
    const Widths widths = std::array{Widths::kNarrow, Widths::kFloat, Widths::kMixed}.at(seed / 3);
    const std::vector<std::byte> file =
        Must(Serialize(Freeze(random.Calibrate(random.DrawData(kSamples), widths))));
    if (const char* outputs = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR")) {
      std::ofstream(std::filesystem::path(outputs) /
                        (std::string(GetParam().name) + std::to_string(seed) + ".tare"),
                    std::ios::binary)
          .write(reinterpret_cast<const char*>(file.data()), std::ssize(file));
    }
    fuzz::Dice dice(seed);
    for (int mutant = 0; mutant < 20; ++mutant) {
      const Result<fuzz::Outcome> outcome = fuzz::Exercise(fuzz::Mutate(file, dice));
      ASSERT_TRUE(outcome.ok()) << "seed " << seed << ", mutant " << mutant << ": "
                                << ErrorOf(outcome);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, OperatorTest, testing::ValuesIn(Rows().begin(), Rows().end()),
                         [](const auto& row) { return std::string(row.param.name); });

TEST(ConformanceTest, EveryOperatorHasARow) {
  std::set<size_t> drawn{Op(Convert{}).index()};
  for (const Row& row : Rows()) {
    RandomGraph random = DrawOperator(row, 0);
    for (const Node& node : random.graph().nodes) drawn.insert(node.op.index());
  }
  EXPECT_EQ(drawn.size(), std::variant_size_v<Op>);
}

TEST(ConformanceTest, DynamicLayersRoundAsTheSimulatorDoes) {
  for (uint32_t seed = 0; seed < 2 * kSeeds; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const std::string_view name =
        std::array{"fully_connected", "conv", "depthwise_conv"}.at(seed / 3 % 3);
    RandomGraph random = DrawOperator(*std::ranges::find(Rows(), name, &Row::name), seed);
    std::vector<Array> data = random.DrawData(kSamples);
    const Graph calibrated = random.Calibrate(data, Widths::kDynamic);
    ASSERT_NE(DynamicRuleOf(calibrated.nodes.back().op), nullptr);
    if (seed % 4 == 0) random.AddExtremes(data);
    ASSERT_NO_FATAL_FAILURE(ExpectAlike(RunOnRuntime(calibrated, data, seed % 10 == 0 ? 3 : 1),
                                        RunOnTorch(calibrated, data)));
  }
}

}  // namespace
}  // namespace tare::conformance
