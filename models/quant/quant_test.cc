#include <cmath>

#include "models/quant/constants.h"
#include "models/quant/placement.h"
#include "models/quant/solver.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::ElementsAre;

TEST(ConstantsTest, WeightsAndBiasUseTheirOwnChannelsGrid) {
  const std::vector<AffineParams> grids{{0.5f, 0, -127, 127}, {2, -3, -8, 7}};
  EXPECT_THAT(QuantizeWeights(std::vector<float>{1, -100, 5, 7}, grids),
              ElementsAre(2, -127, 2 - 3, 4 - 3));
  EXPECT_THAT(QuantizeBias(std::vector<float>{1000, -3}, 0.25f, grids), ElementsAre(8000, -6));
}

TEST(ConstantsTest, ATableHoldsZeroOutsideTheFunctionsDomain) {
  const std::vector<int8_t> table =
      BuildTable(Apply(Function::kSqrt, Expression()), {1, 0}, {0.1f, -100});
  EXPECT_EQ(table[128 + 81], -10);
  EXPECT_EQ(table[128 - 4], -100);
}

TEST(PlacementTest, AConcatCoarsensNoOtherReadersInput) {
  Graph graph;
  const ValueId shared = graph.AddInput("shared", {4});
  const ValueId alone = graph.AddInput("alone", {4});
  const ValueId view = Must(graph.AddNode("view", Reshape{{4}}, {shared}));
  graph.outputs.push_back({"joined", Must(graph.AddNode("concat", Concat{}, {view, alone}))});
  graph.outputs.push_back({"other", Must(graph.AddNode("softmax", Softmax{}, {shared}))});
  Must(PrepareForGrids(graph));

  const std::vector<ValueId> owners = FindGridOwners(graph);
  EXPECT_NE(owners[graph.inputs[0].value], owners[graph.outputs[0].value]);
  EXPECT_EQ(owners[graph.inputs[1].value], owners[graph.outputs[0].value]);
}

// The grids that y = op(a, b) reads and writes, solved from these.
std::vector<AffineParams> SolveBinary(const Op& op, const std::vector<AffineParams>& grids) {
  Graph graph;
  const ValueId a = graph.AddInput("a", {1});
  const ValueId b = graph.AddInput("b", {1});
  Must(graph.AddNode("y", op, {a, b}));
  for (size_t i = 0; i < 3; ++i) graph.values[i].grid = grids[i];
  Must(SolveScales(graph, {}));
  EXPECT_EQ(graph.values[a].grid, grids[0]) << "other readers would be coarsened";
  EXPECT_EQ(graph.values[b].grid, grids[1]);
  const Node& node = graph.nodes.back();
  return {graph.values[node.inputs[0]].grid.value(), graph.values[node.inputs[1]].grid.value(),
          graph.values[node.output].grid.value()};
}

TEST(SolverTest, LeavesLegalScalesAlone) {
  const std::vector<AffineParams> grids{{0.02f, 3}, {0.5f, -9}, {0.3f, 0}};
  EXPECT_EQ(SolveBinary(Add{}, grids), grids);
}

TEST(SolverTest, WidensTheSmallerSideOfAnAddNoMoreThanItMust) {
  const auto far_apart = SolveBinary(Add{}, {{1e-5f, 3}, {1, 0}, {1, 0}});
  EXPECT_GE(far_apart[0].scale, 1.0 / 1024);
  EXPECT_LT(far_apart[0].scale, 1.01 / 1024);
  EXPECT_EQ(far_apart[0].zero_point, 3);

  const auto cancelling = SolveBinary(Subtract{}, {{1, 0}, {1, 0}, {1e-6f, 0}});
  EXPECT_GT(cancelling[2].scale, 1.0 / 256);
  EXPECT_LT(cancelling[2].scale, 1.01 / 256);
}

TEST(SolverTest, AMultiplyByNearlyNothingStaysLegal) {
  const auto grids = SolveBinary(Multiply{}, {{0.03f, 0}, {1e-9f, 0}, {0.03f, 0}});
  EXPECT_GE(grids[0].scale * grids[1].scale / grids[2].scale, 1.0 / 65536);
}

TEST(SolverTest, MovesAMultiplyOffItsTies) {
  // With a multiplier of 1/64, a product of 32 is a tie: 0 on x86, 1 on NEON.
  const auto grids = SolveBinary(Multiply{}, {{0.125f, 0}, {0.125f, 0}, {1, 0}});
  EXPECT_NEAR(grids[2].scale, 1, 1e-6);
  const float multiplier = 0.125f * 0.125f / grids[2].scale;
  for (int product = -128 * 64; product < 127 * 64; ++product) {
    ASSERT_EQ(std::nearbyint(static_cast<float>(product) * multiplier),
              std::floor(product * double{multiplier} + 0.5))
        << product;
  }
}

TEST(SolverTest, WidensTinyWeightsUntilTheirBiasFitsInt32) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1});
  const ValueId weights = graph.AddConstant("w", {3, 1}, std::vector<float>{1e-7f, 0, 1});
  const ValueId bias = graph.AddConstant("b", {3}, std::vector<float>{5, 0, 0});
  const ValueId y = Must(graph.AddNode("y", FullyConnected{}, {x, weights, bias}));
  graph.values[x].grid = graph.values[y].grid = {0.05f, 0};
  for (const float scale : {1e-7f / 127, 0.0f, 1.0f / 127}) {
    graph.values[weights].channel_grids.push_back({scale, 0, -127, 127});
  }
  Must(SolveScales(graph, {{weights, {{1e-7, 5}, {0, 0}, {1, 0}}}}));

  const std::vector<AffineParams>& grids = graph.values[weights].channel_grids;
  EXPECT_LT(5 / (0.05 * grids[0].scale), INT32_MAX);
  EXPECT_TRUE(std::isnormal(grids[1].scale)) << "a dead channel";
  EXPECT_EQ(grids[2].scale, 1.0f / 127) << "a healthy one";
}

}  // namespace
}  // namespace tare
