// Drives every operator through the float engine, the simulator and the runtime.
#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "calib/sim/feeds.h"
#include "calib/sim/freeze.h"
#include "calib/verify/agreement.h"
#include "calib/verify/engine.h"
#include "calib/verify/runtime_context.h"
#include "models/graph/roles.h"
#include "models/graph/selection.h"
#include "models/quant/precision.h"
#include "models/serialize/serialize.h"
#include "tests/conformance/table.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/float_reference.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

constexpr uint32_t kSeeds = 216;
constexpr int64_t kSamples = 2;

Array FromTorch(const Graph& graph, const std::vector<Array>& data) {
  return Must(MakeTorchEngine(graph)->Run(data))[0];
}

Array FromRuntime(const Graph& calibrated, const std::vector<Array>& data, int threads) {
  const std::vector<std::byte> file = Must(Serialize(Freeze(calibrated)));
  const Graph frozen = Must(Deserialize(file));
  return Must(Must(MakeRuntimeEngine(file, frozen, threads))->Run(data))[0];
}

std::vector<float> RunOnTorch(const Graph& graph, const std::vector<Array>& data) {
  return FromTorch(graph, data).values;
}

std::vector<float> RunOnRuntime(const Graph& calibrated, const std::vector<Array>& data,
                                int threads) {
  return FromRuntime(calibrated, data, threads).values;
}

// Bit for bit, except that all NaNs are alike.
void ExpectAlike(const std::vector<float>& found, const std::vector<float>& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  const Array left{{}, found};
  const Array right{{}, wanted};
  for (size_t i = 0; i < found.size(); ++i)
    ASSERT_TRUE(AgreeAt(left, right, i))
        << "element " << i << " is " << found[i] << ", not " << wanted[i];
}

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
    const std::vector<double> expected = RunReference(random.graph(), inputs)[0];
    const Graph kept = random.Calibrate(data, Widths::kFloat);

    const std::vector<float> on_runtime = RunOnRuntime(kept, data, 1);
    ASSERT_EQ(RunOnRuntime(kept, data, 3), on_runtime) << "seed " << seed;
    for (const std::vector<float>& actual : {RunOnTorch(random.graph(), data), on_runtime}) {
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

void ExpectFromBothEngines(const Graph& frozen, const std::vector<float>& x,
                           const std::vector<float>& y) {
  const std::vector<Array> data{{{1, std::ssize(x)}, x}};
  const std::vector<std::byte> file = Must(Serialize(frozen));
  EXPECT_EQ(RunOnTorch(Must(Deserialize(file)), data), y);
  EXPECT_EQ(Must(Must(MakeRuntimeEngine(file, frozen, 1))->Run(data))[0].values, y);
}

TEST(ConformanceTest, ConvertRoundsToEvenAndSaturatesAtItsWidth) {
  Graph graph;
  const ValueId codes = Must(graph.AddNode("quantize", Convert{}, {graph.AddInput("x", {5})}));
  graph.outputs.push_back({"y", Must(graph.AddNode("dequantize", Convert{}, {codes}))});
  // From -2.5 to 1.
  graph.values[codes].grid = {0.5f, 1, -4, 3};
  ExpectFromBothEngines(graph, {0.25f, -0.75f, -1.1f, 1.5f, -INFINITY}, {0, -1, -1, 1, -2.5f});
}

TEST(ConformanceTest, NanWinsAMaximumAndAnArgMax) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {3});
  const ValueId ratio = Must(graph.AddNode("ratio", LookupTable{Expression() / Expression()}, {x}));
  const ValueId larger = Must(graph.AddNode("larger", Maximum{}, {x, ratio}));
  graph.outputs.push_back({"y", Must(graph.AddNode("y", ArgMax{}, {larger}))});
  ExpectFromBothEngines(graph, {5, 0, 7}, {1});
}

TEST(ConformanceTest, NarrowWeightsCountFromTheirZeroPoints) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {2});
  const ValueId weights = graph.AddConstant("w", {3, 2}, std::vector<int8_t>{-2, 1, -2, 1, -2, 1});
  const ValueId bias = graph.AddConstant("b", {3}, std::vector<int32_t>(3));
  const ValueId y = Must(graph.AddNode("linear", FullyConnected{}, {x, weights, bias}));
  graph.outputs.push_back({"y", y});
  graph.values[x].grid = FullGrid(8);
  // The weights are [-3, 0], [-2, 1] and [0, 3].
  graph.values[weights].channel_grids = {{1, 1, -2, 1}, {1, 0, -2, 1}, {1, -2, -2, 1}};
  graph.values[y].grid = FullGrid(4);
  ExpectFromBothEngines(graph, {2, 1}, {-6, -3, 3});
  ExpectFromBothEngines(graph, {3, 5}, {-8, -1, 7});
}

TEST(ConformanceTest, EachBlockOfWeightsHasItsOwnScaleAndZeroPoint) {
  Graph graph;
  const ValueId ids = graph.AddInput("ids", {3}, ElementType::kInt64);
  const ValueId weights =
      graph.AddConstant("w", {2, 4}, std::vector<int8_t>{1, 2, 3, 4, -1, -2, -3, -4});
  graph.outputs.push_back({"y", Must(graph.AddNode("rows", Embedding{}, {ids, weights}))});
  graph.values[weights].block_size = 2;
  graph.values[weights].channel_grids = {
      {1, 0, -8, 7}, {2, 1, -8, 7}, {4, -1, -8, 7}, {8, 0, -8, 7}};
  ExpectFromBothEngines(graph, {1, 0, -1}, {0, -4, -24, -32, 1, 2, 4, 6, 0, -4, -24, -32});

  graph.values[weights].block_size = 1;
  EXPECT_THAT(ErrorOf(Deserialize(Must(Serialize(graph)))),
              testing::HasSubstr("a scale for each row or block"));
  graph.values[weights].block_size = 3;
  EXPECT_THAT(ErrorOf(Deserialize(Must(Serialize(graph)))), testing::HasSubstr("equal blocks"));
}

TEST(ConformanceTest, AnOutputHasItsBoundUntilARunGivesItsSize) {
  Graph graph;
  graph.outputs.push_back(
      {"y", Must(graph.AddNode("y", NonZero{}, {graph.AddInput("x", {4}, ElementType::kBool)}))});
  const std::vector<std::byte> file = Must(Serialize(graph));
  Context context = Must(CreateContext(file, /*threads=*/1));
  EXPECT_EQ(context.output(0)->element_count, 4);
  Must(context.SetInput("x", std::array{0, 1, 0, 1}));
  Must(context.Run());
  std::vector<int64_t> found(context.output(0)->element_count);
  Must(context.GetOutput("y", found));
  EXPECT_THAT(found, testing::ElementsAre(1, 3));
  Must(context.Resize(Span<const tare_dimension>()));
  EXPECT_EQ(context.output(0)->element_count, 4);
}

// A running sum, and the input of the call before, which shares its memory with `x`.
Graph ModelWithStates() {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1});
  const ValueId sum = Must(graph.AddNode("sum", Add{}, {x, graph.AddInput("total", {1})}));
  graph.outputs = {{"sum", sum},
                   {"same", Must(graph.AddNode("same", Reshape{{1}}, {x}))},
                   {"earlier", graph.AddInput("last", {1})}};
  for (Value& value : graph.values) value.grid = {1, -7};
  graph.states = {{.input = 1, .output = 0}, {.input = 2, .output = 1}};
  return graph;
}

TEST(ConformanceTest, StatesStartAtZeroAndCarryOver) {
  const std::vector<std::byte> file =
      Must(Serialize(Must(Deserialize(Must(Serialize(ModelWithStates()))))));
  Context context = Must(CreateContext(file, /*threads=*/1));
  const auto call = [&](float x) {
    std::vector<float> results(2);
    Must(context.SetInput("x", std::array{x}));
    Must(context.Run());
    Must(context.GetOutput("sum", std::span(results).first(1)));
    Must(context.GetOutput("earlier", std::span(results).last(1)));
    return results;
  };
  EXPECT_THAT(call(3), testing::ElementsAre(3, 0));
  EXPECT_THAT(call(4), testing::ElementsAre(7, 3));
  Must(context.SetInput("total", std::array{20.0f}));
  EXPECT_THAT(call(5), testing::ElementsAre(25, 4)) << "setting one replaces only it";
  EXPECT_THAT(call(1), testing::ElementsAre(26, 5));
  Must(context.Resize(Span<const tare_dimension>()));
  EXPECT_THAT(call(2), testing::ElementsAre(2, 0)) << "a resize starts them anew";
}

TEST(ConformanceTest, AStateMustFitItsInput) {
  const auto error_after = [](void (*change)(Graph&)) {
    Graph graph = ModelWithStates();
    change(graph);
    return ErrorOf(Deserialize(Must(Serialize(graph))));
  };
  EXPECT_THAT(error_after([](Graph& g) { g.states[0].output = 3; }),
              testing::HasSubstr("does not exist"));
  EXPECT_THAT(error_after([](Graph& g) { g.states[0].input = 2; }),
              testing::HasSubstr("that another has"));
  EXPECT_THAT(error_after([](Graph& g) { g.values[g.inputs[2].value].grid = {2, -7}; }),
              testing::HasSubstr("differ in type, scale"));
  EXPECT_THAT(error_after([](Graph& g) { g.values[g.inputs[2].value].shape = {2}; }),
              testing::HasSubstr("state 'last' is [2], but a run would make it [1]"));
}

TEST(ConformanceTest, SixteenBitsRoundAndSaturate) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {2});
  graph.outputs.push_back({"y", Must(graph.AddNode("double", Add{}, {x, x}))});
  for (Value& value : graph.values) value.grid = FullGrid(16);
  ExpectFromBothEngines(Freeze(graph), {1000.4f, 20'000}, {2000, 32'767});
}

// Large enough for several tiles, whose edges fall inside the rows.
TEST(ConformanceTest, FusedFloatLayersGiveTheSimulatorsBytes) {
  for (const Widths widths : {Widths::kFloat, Widths::kDynamic}) {
    RandomGraph random(0);
    const auto affine = [&](ValueId x, int64_t channels) {
      return random.Append(ChannelAffine{},
                           {x, random.Weights({channels, 1}), random.Constant({channels}, -1, 1)});
    };
    const auto tanh = [&](ValueId x) {
      return random.Append(LookupTable{Apply(Function::kTanh, Expression())}, {x});
    };
    ValueId x = affine(random.Append(Normalize{}, {random.Input({2, 211, 77})}), 77);
    x = tanh(random.Append(FullyConnected{},
                           {x, random.Weights({150, 77}), random.Constant({150}, -1, 1)}));
    x = affine(random.Append(MatMul{}, {x, random.Input({2, 150, 131})}), 131);
    random.graph().outputs.push_back({"y", tanh(random.Append(Softmax{}, {x}))});
    const std::vector<Array> data = random.DrawData(/*samples=*/1);
    const Graph calibrated = random.Calibrate(data, widths);
    for (const int threads : {1, 3, 16})
      ExpectAlike(RunOnRuntime(calibrated, data, threads), RunOnTorch(calibrated, data));
  }
}

// A linear layer from 16 bits to float, whose weights are all 127.
Graph LongSum(int64_t depth) {
  Graph graph{.purpose = Purpose::kDevice};
  const ValueId x = graph.AddInput("x", {depth});
  const ValueId weights = graph.AddConstant("w", {1, depth}, std::vector<int8_t>(depth, 127));
  const ValueId bias = graph.AddConstant("b", {1}, std::vector<float>{0});
  graph.outputs.push_back({"y", Must(graph.AddNode("sum", FullyConnected{}, {x, weights, bias}))});
  graph.values[x].grid = {1, INT16_MIN, INT16_MIN, INT16_MAX};
  graph.values[weights].channel_grids = {{1, 0, -127, 127}};
  return graph;
}

TEST(ConformanceTest, SixteenBitSumsPassInt32UpToALimitThatTheLoaderChecks) {
  for (const int64_t depth : {258, 259, 66'311}) {
    ExpectFromBothEngines(LongSum(depth), std::vector<float>(depth, 65'535),
                          {static_cast<float>(depth * 127 * 65'535)});
  }
  EXPECT_THAT(ErrorOf(Deserialize(Must(Serialize(LongSum(66'312))))),
              testing::HasSubstr("node 'sum': its accumulator can overflow"));
}

TEST(ConformanceTest, TheCallersFloatModeChangesNothingAndIsKept) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {2, 1 << 16});
  graph.outputs.push_back(
      {"y", Must(graph.AddNode("third", LookupTable{Expression() / 3.0f}, {x}))});
  const std::vector<std::byte> file = Must(Serialize(graph));
  std::vector<float> values(2 << 16, 0x1.8p-139f);
  values.back() = 1;
  constexpr unsigned kFlushAndRoundDown = 0xBFC0;
  const unsigned usual = _mm_getcsr();
  _mm_setcsr(kFlushAndRoundDown);
  Context context = Must(CreateContext(file, /*threads=*/2));
  Must(context.SetInput("x", values));
  Must(context.Run());
  Must(context.GetOutput("y", values));
  const unsigned after = _mm_getcsr();
  _mm_setcsr(usual);
  EXPECT_EQ(after & ~_MM_EXCEPT_MASK, kFlushAndRoundDown);
  EXPECT_EQ(values.back(), 0x1.555556p-2f);
  EXPECT_EQ(std::ranges::count(values, 0x1p-140f), std::ssize(values) - 1);
}

// On AVX-512, oneDNN leaves most of this output unwritten.
TEST(ConformanceTest, ConvolvesOneChannelToOneColumnWithAStride) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1, 5, 3, 1});
  const ValueId weights = graph.AddConstant("w", {1, 3, 3, 1}, std::vector<float>(9, 1));
  const ValueId bias = graph.AddConstant("b", {1}, std::vector<float>{0.5f});
  graph.outputs.push_back(
      {"y", Must(graph.AddNode("conv", Conv{{}, {{3}, {3, 2}}}, {x, weights, bias}))});
  std::vector<float> ramp(2 * 5 * 3);
  std::iota(ramp.begin(), ramp.end(), 0);
  // Nine times the centre of each window, and the bias.
  EXPECT_THAT(RunOnTorch(graph, {{{2, 1, 5, 3, 1}, ramp}}),
              testing::ElementsAre(36.5, 63.5, 90.5, 171.5, 198.5, 225.5));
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
    graph.values[weights].channel_grids.assign(kOutputs, {1, 0, -127, 127});
    graph.values[y].grid = {1, 0};

    const std::vector<Array> data{
        {{1, 1, window, window, channels}, std::vector<float>(depth, 255)}};
    EXPECT_THAT(RunOnTorch(graph, data), testing::Each(5)) << why;
    EXPECT_THAT(RunOnRuntime(graph, data, 1), testing::Each(5)) << why;

    // The same in training, from float masters. These hold the bias as a multiple of 8.
    const int64_t rest = depth * 127 * 255 % 8;
    graph.values[weights].constant =
        std::make_shared<const Elements>(std::vector<float>(kOutputs * depth, 127));
    graph.values[bias].constant = std::make_shared<const Elements>(
        std::vector(kOutputs, static_cast<float>(rest - depth * 127 * 255)));
    const sim::Executor::Feeds feeds = ToFeeds(graph, data);
    feeds.at(x).requires_grad_();
    EXPECT_THAT(sim::ToVector<float>(Must(sim::Executor(graph).Run(feeds, {{y}}))[0]),
                testing::Each(rest))
        << why;
  }
}

}  // namespace
}  // namespace tare::conformance
