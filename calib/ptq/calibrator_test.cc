#include "calib/ptq/calibrator.h"

#include <cmath>

#include "calib/sim/feeds.h"
#include "calib/sim/freeze.h"
#include "calib/verify/engine.h"
#include "tests/support/calibration.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

Graph Calibrate(const Graph& graph, const Array& data, const Recipe& recipe = {}) {
  return Freeze(Must(tare::Calibrate(graph, recipe, {{data}})));
}

TEST(CalibratorTest, TheBiasMakesUpForRoundedWeights) {
  // The first weight sets a step of 1, so all the others round to 0.
  std::vector<float> weights(101, 0.4f);
  weights[0] = 127;
  Graph graph;
  const ValueId x = graph.AddInput("x", {101});
  const ValueId w = graph.AddConstant("w", {1, 101}, weights);
  const ValueId b = graph.AddConstant("b", {1}, std::vector{0.0f});
  graph.outputs.push_back({"y", Must(graph.AddNode("y", FullyConnected{}, {x, w, b}))});

  const Array ones{{1, 101}, std::vector<float>(101, 1)};
  EXPECT_NEAR(Must(MakeTorchEngine(Calibrate(graph, ones))->Run({{ones}}))[0].values[0], 167, 0.7);
}

TEST(CalibratorTest, ClipsInnerTensorsButNeverAnInputAnOutputOrTheScoresBeforeIt) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1});
  const ValueId inner = Must(graph.AddNode("inner", LookupTable{}, {x}));
  const ValueId scores = Must(graph.AddNode("scores", Mean{{{0}, true}}, {inner}));
  graph.outputs.push_back({"y", Must(graph.AddNode("y", LookupTable{}, {scores}))});
  Array data{{100, 1}, std::vector<float>(100, 1)};
  data.values[7] = 255;

  const Graph frozen = Calibrate(
      graph, data,
      {.activations = {.observer = "percentile", .observer_settings = {{"percentile", 90}}}});
  EXPECT_EQ(frozen.values[x].grid->scale, 1);
  EXPECT_NEAR(frozen.values[inner].grid->scale * 255, 1, 0.1);
  EXPECT_EQ(frozen.values[scores].grid->scale, 1);
  EXPECT_EQ(frozen.values[frozen.outputs[0].value].grid->scale, 1);
}

TEST(CalibratorTest, AFarLimitDoesNotCoarsenTheOthers) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {2});
  const ValueId limits = graph.AddConstant("limits", {2}, std::vector{1.0f, 1e30f});
  graph.outputs.push_back({"y", Must(graph.AddNode("y", Minimum{}, {x, limits}))});
  const Array data{{1, 2}, {2, 2}};
  EXPECT_THAT(Must(MakeTorchEngine(Calibrate(graph, data))->Run({{data}}))[0].values,
              testing::Pointwise(testing::FloatNear(0.01f), std::vector{1.0f, 2.0f}));
}

TEST(CalibratorTest, APadsValueJoinsTheRangeUnlessItIsASentinel) {
  for (const auto& [value, span] : {std::pair{-3.0f, 4.0f}, {-INFINITY, 1.0f}, {-1e9f, 1.0f}}) {
    Graph graph;
    const ValueId x = graph.AddInput("x", {1});
    graph.outputs.push_back({"y", Must(graph.AddNode("y", Pad{{1}, {0}, value}, {x}))});
    EXPECT_FLOAT_EQ(Calibrate(graph, {{1, 1}, {1}}).values[x].grid->scale * 255, span) << value;
  }
}

TEST(CalibratorTest, AnAddOfRangesFarApartCoarsensNothingElse) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1});
  const ValueId large = Must(graph.AddNode("large", LookupTable{Expression() * 1e5f}, {x}));
  graph.outputs.push_back({"sum", Must(graph.AddNode("sum", Add{}, {x, large}))});
  graph.outputs.push_back({"square", Must(graph.AddNode("square", Multiply{}, {x, x}))});

  const Array data{{2, 1}, {0.6f, 1}};
  const std::vector<Array> outputs = Must(MakeTorchEngine(Calibrate(graph, data))->Run({{data}}));
  EXPECT_NEAR(outputs[0].values[0], 6e4, 1e5 / 255);
  EXPECT_NEAR(outputs[1].values[0], 0.36, 1.0 / 255);
}

TEST(CalibratorTest, NamesTheSampleAndTensorThatIsNotFinite) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1});
  const LookupTable log{Apply(Function::kLog, Expression())};
  graph.outputs.push_back({"y", Must(graph.AddNode("log", log, {x}, "logarithm"))});
  const auto model = Must(Prepared::Create(graph, {}));
  EXPECT_THAT(
      ErrorOf(Calibrator(*model).Observe(ToTensors({{Array{{3, 1}, {1, 0, 2}}}}), {{10, 20, 30}})),
      HasSubstr("sample 20: tensor 'logarithm'"));
}

}  // namespace
}  // namespace tare
