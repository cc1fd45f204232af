#include "models/graph/graph.h"

#include <cmath>

#include "models/graph/expression_text.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

const Dim kBatch = Dim::Named("batch");

TEST(DimTest, ProductsOfNamesDivideExactlyOrNotAtAll) {
  const Dim rows = kBatch * 6 * Dim::Named("length");
  EXPECT_EQ(rows.ToString(), "6*batch*length");
  EXPECT_EQ(DivideExactly(rows, kBatch * 2), Dim::Named("length") * 3);
  EXPECT_EQ(DivideExactly(rows, 4), std::nullopt);
  EXPECT_EQ(DivideExactly(rows, kBatch * kBatch), std::nullopt);
  EXPECT_EQ(rows.Evaluate({{"batch", 2}, {"length", 5}}), 60);
}

TEST(BindTest, LearnsNamesAndHoldsThemToTheirSize) {
  DimSizes sizes;
  EXPECT_TRUE(Bind(Shape{kBatch, 3, kBatch * 2}, std::vector<int64_t>{4, 3, 8}, sizes));
  EXPECT_EQ(sizes, (DimSizes{{"batch", 4}}));
  EXPECT_FALSE(Bind(Shape{kBatch}, std::vector<int64_t>{5}, sizes));
}

TEST(GraphTest, EqualWindowsOverANamedSizeDeriveOneName) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {kBatch, Dim::Named("height"), 9, 4});
  const auto pooled = [&](const WindowAxis& axis) {
    return ToString(graph.values[Must(graph.AddNode("pool", MaxPool{{axis, axis}}, {x}))].shape);
  };
  EXPECT_EQ(pooled({3, 1, 1, 1, 1}), "[batch, height, 9, 4]");
  EXPECT_EQ(pooled({3, 2, 1, 1, 1}), "[batch, ((height+1)/2), 5, 4]");
  EXPECT_EQ(pooled({1, 2}), "[batch, ((height+1)/2), 5, 4]");
}

TEST(GraphTest, RefusesInputsThatDoNotFit) {
  Graph graph;
  const ValueId a = graph.AddInput("a", {1, 2, 2, 3});
  const ValueId b = graph.AddInput("b", {4});
  const struct {
    Op op;
    std::vector<ValueId> inputs;
    const char* want;
  } cases[] = {
      {Add{}, {a, b}, "[1, 2, 2, 3] and [4] do not broadcast"},
      {Concat{}, {a, b}, "differ on another axis than 0"},
      {MaxPool{{{3}, {3}}}, {a}, "window spans 3, but the padded input only 2"},
      {MaxPool{{{.size = 2, .pad_before = 2}}}, {a}, "holds only padding"},
      {Mean{{{1, 1}}}, {a}, "not distinct axes"},
      {Reshape{{5}}, {b}, "[4] does not fill [5]"},
      {Reshape{{1, 1, 1, 1, 1, 1, 4}}, {b}, "more than 6 axes"},
      {Transpose{{0, 1, 1, 2}}, {a}, "no permutation"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(ErrorOf(graph.AddNode("node", c.op, c.inputs)), HasSubstr(c.want));
  }
  EXPECT_TRUE(graph.nodes.empty());
}

// Visiting each tap of each window would outlast the test.
TEST(GraphTest, TakesAHugePoolWithoutSlidingIt) {
  Graph graph;
  const ValueId x = graph.AddInput("x", {1, 1, 1 << 24, 1});
  const ValueId y = Must(graph.AddNode("y", MaxPool{{{}, {.size = 1 << 20}}}, {x}));
  EXPECT_EQ(graph.values[y].shape[2], Dim((1 << 24) - (1 << 20) + 1));
}

TEST(ExpressionTest, ComposesAndStoresEqualPartsOnce) {
  const Expression x;
  const Expression square_of_tanh = (x * x).Of(Apply(Function::kTanh, x));
  EXPECT_DOUBLE_EQ(square_of_tanh(0.5), std::tanh(0.5) * std::tanh(0.5));
  EXPECT_EQ(square_of_tanh.terms().size(), 3);
  EXPECT_EQ(ToString(square_of_tanh), "tanh(x) * tanh(x)");
}

TEST(ExpressionTest, KnowsAClamp) {
  const Expression x;
  EXPECT_EQ(Clamp(Clamp(x, {-1, 6}), {.min = 0}).AsClamp(), (Bounds{0, 6}));
  EXPECT_EQ(Clamp(Clamp(x, {0, 1}), {2, 3}).AsClamp(), (Bounds{2, 2})) << "the later one wins";
  EXPECT_EQ(Clamp(x + 3.0f, {0, 6}).AsClamp(), std::nullopt);
}

TEST(DimTest, SumsJoinLikeTermsInAnyOrder) {
  const Dim past = Dim::Named("past");
  const Dim length = Dim::Named("length");
  EXPECT_EQ((past + length + 1).ToString(), "(length+past+1)");
  EXPECT_EQ(1 + length + past, past + length + 1);
  EXPECT_EQ(past + length - past, length);
  EXPECT_EQ(past + length - (length + 2 + past), -2);
}

}  // namespace
}  // namespace tare
