#include "calib/data/compared.h"

#include "calib/scheme/recipe/plan.h"
#include "tests/support/results.h"

namespace tare {
namespace {

// x, times itself, then `last`, under a reshape.
Graph Ending(const Shape& shape, const Op& last, const std::string& output) {
  Graph graph;
  const ValueId x = graph.AddInput("x", shape);
  const ValueId square = Must(graph.AddNode("square", Multiply{}, {x, x}, "squared"));
  const ValueId end = Must(graph.AddNode("last", last, {square}));
  graph.outputs.push_back({output, Must(graph.AddNode("view", Reshape{shape}, {end}))});
  return graph;
}

TEST(ComparedTest, AClassifierIsKnownByItsSoftmaxOrItsName) {
  const LookupTable sigmoid{Apply(Function::kSigmoid, Expression())};
  EXPECT_TRUE(IsClassifier(Ending({1, 10}, Softmax{}, "y")));
  EXPECT_TRUE(IsClassifier(Ending({Dim::Named("n"), 10, 1}, LookupTable{}, "Logits")));
  EXPECT_FALSE(IsClassifier(Ending({1, 10}, LookupTable{}, "y"))) << "it may be a regression";
  EXPECT_FALSE(IsClassifier(Ending({1, 10}, sigmoid, "classes"))) << "not logits";
  EXPECT_FALSE(IsClassifier(Ending({1, 4, 10}, Softmax{}, "y"))) << "several vectors";
}

TEST(ComparedTest, LogitsAreFoundBehindConversions) {
  const Graph graph = Ending({1, 10}, Softmax{}, "y");
  const Graph placed = Must(Place(graph, {.rules = {{.name = "square", .keep_float = true}}}));
  EXPECT_EQ(graph.values[LogitsOf(graph)].name, "squared");
  EXPECT_EQ(placed.values[LogitsOf(placed)].name, "squared");
}

TEST(ComparedTest, FeaturesAreWhatTheHeadReads) {
  Graph graph;
  const auto layer = [&](ValueId x) {
    return Must(graph.AddNode("layer", FullyConnected{},
                              {x, graph.AddConstant("w", {1, 1}, std::vector{1.0f}),
                               graph.AddConstant("b", {1}, std::vector{0.0f})}));
  };
  const ValueId first = layer(graph.AddInput("x", {4, 1}));
  EXPECT_EQ(FeaturesOf(graph), std::nullopt);
  const ValueId second = layer(first);
  EXPECT_EQ(FeaturesOf(graph), first);
  layer(Must(graph.AddNode("mean", Mean{{{0}, true}}, {second})));
  EXPECT_EQ(FeaturesOf(graph), second);
}

TEST(ComparedTest, TensorsAreNamedByLayerOrByOutput) {
  const Graph graph = Ending({1, 10}, Softmax{}, "y");
  const Graph placed = Must(Place(graph, {.rules = {{.name = "last", .keep_float = true}}}));
  const NamedTensors found = Must(FindNamedTensors(graph, placed, {{"squared", "la*"}}));
  ASSERT_EQ(found.in_placed.size(), 2);
  EXPECT_EQ(graph.values[found.in_float[0]].name, "squared");
  EXPECT_EQ(placed.values[found.in_placed[1]].name, "last");
  EXPECT_THAT(ErrorOf(FindNamedTensors(graph, placed, {{"cube"}})),
              testing::HasSubstr("'cube' matches no layer"));
}

}  // namespace
}  // namespace tare
