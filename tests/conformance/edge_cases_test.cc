// Graphs for single edges of the arithmetic, which the random draws would seldom reach.
#include <xmmintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "calib/sim/feeds.h"
#include "calib/verify/runtime_context.h"
#include "models/quant/precision.h"
#include "tests/conformance/engines.h"
#include "tests/conformance/random_graph.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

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

// The kernels work in blocks and tiles, which the small random tensors do not fill.
TEST(ConformanceTest, LargeImagesGiveTheSimulatorsBits) {
  const struct {
    const char* why;
    Op op;
    std::vector<Shape> inputs;
  } cases[] = {
      {"a slope for each channel", PRelu{}, {{1, 40, 41, 24}, {24}}},
      {"a gate for each image, which comes first", Subtract{}, {{3, 1, 1, 7}, {3, 30, 31, 7}}},
      {"channels that fill a block", Maximum{}, {{2, 20, 511}, {2, 1, 511}}},
      {"several strips and bands", ResizeBilinear{{.height = 70, .width = 300}}, {{2, 31, 140, 3}}},
      {"a pixel in parts, and rows that are skipped",
       ResizeBilinear{{.height = 3, .width = 2}},
       {{1, 11, 5, 1100}}},
      {"more channels",
       Pad{.before = {0, 0, 0}, .after = {0, 0, 43}, .value = 0.5f},
       {{50, 60, 5}}},
  };
  for (const auto& c : cases) {
    for (const int32_t bits : {8, 16, 0}) {
      Graph graph;
      std::vector<ValueId> inputs;
      std::vector<Array> data;
      for (const Shape& shape : c.inputs) {
        inputs.push_back(graph.AddInput("x" + std::to_string(inputs.size()), shape));
        Array& array = data.emplace_back(Array{Evaluate(shape).value()});
        array.shape.insert(array.shape.begin(), 1);
        for (int64_t i = 0; i < ElementCount(shape).factor(); ++i)
          array.values.push_back(std::sin(static_cast<float>(i * i % 1009)));
      }
      graph.outputs.push_back({"y", Must(graph.AddNode("y", c.op, inputs))});
      graph.purpose = Purpose::kDevice;
      for (Value& value : graph.values) {
        if (bits > 0)
          value.grid = {std::ldexp(3.0f, -bits), 3, FullGrid(bits).min, FullGrid(bits).max};
      }
      const std::vector<std::byte> file = Must(Serialize(graph));
      EXPECT_TRUE(Must(Must(MakeRuntimeEngine(file, graph, 2))->Run(data))[0].values ==
                  RunOnTorch(graph, data))
          << c.why << ", " << bits << " bits";
    }
  }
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

// Each byte has a multiplier, and then a zero point plus 8. The weights are thus [1, 2, 4, 6], and
// [0, -2, -12, -16] at a scale of 2.
ValueId AddWeightsInBlocks(Graph& graph, std::vector<uint8_t> blocks = {0x18, 0x29, 0x27, 0x48}) {
  const ValueId id =
      graph.AddConstant("w", {2, 4}, std::vector<int8_t>{1, 2, 3, 4, -1, -2, -3, -4});
  graph.values[id].channel_grids = {{1, 0, -8, 7}, {2, 0, -8, 7}};
  graph.values[id].block_size = 2;
  graph.values[id].blocks = std::make_shared<const std::vector<uint8_t>>(std::move(blocks));
  return id;
}

TEST(ConformanceTest, EachBlockOfAnEmbeddingHasItsOwnStepAndZeroPoint) {
  Graph graph;
  const ValueId ids = graph.AddInput("ids", {3}, ElementType::kInt64);
  const ValueId weights = AddWeightsInBlocks(graph);
  graph.outputs.push_back({"y", Must(graph.AddNode("rows", Embedding{}, {ids, weights}))});
  ExpectFromBothEngines(graph, {1, 0, -1}, {0, -4, -24, -32, 1, 2, 4, 6, 0, -4, -24, -32});
}

TEST(ConformanceTest, BlocksAreVerified) {
  const auto error_of = [](int32_t block_size, std::vector<uint8_t> blocks) {
    Graph graph;
    const ValueId ids = graph.AddInput("ids", {3}, ElementType::kInt64);
    const ValueId weights = AddWeightsInBlocks(graph, std::move(blocks));
    graph.values[weights].block_size = block_size;
    graph.outputs.push_back({"y", Must(graph.AddNode("rows", Embedding{}, {ids, weights}))});
    return ErrorOf(Deserialize(Must(Serialize(graph))));
  };
  EXPECT_THAT(error_of(3, {0x18, 0x18}), testing::HasSubstr("equal blocks"));
  EXPECT_THAT(error_of(2, {0x18, 0x18}), testing::HasSubstr("a byte for each"));
  EXPECT_THAT(error_of(4, {0x18, 0x08}), testing::HasSubstr("multiplier is 0"));
  // 9 * (7 + 8)
  EXPECT_THAT(error_of(4, {0x18, 0x90}), testing::HasSubstr("beyond int8"));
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
  Must(context.ResetState());
  EXPECT_THAT(call(2), testing::ElementsAre(2, 0)) << "zero is the zero point";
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
