#include "calib/scheme/recipe/plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "models/quant/placement.h"
#include "models/quant/precision.h"
#include "tests/support/float_reference.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A graph of [1, 2] tensors. Each output is named like its node.
struct Builder {
  Graph graph;

  ValueId Input(const std::string& name = "x") { return graph.AddInput(name, {1, 2}); }
  ValueId Layer(const std::string& name, const Op& op, const std::vector<ValueId>& inputs) {
    return Must(graph.AddNode(name, op, inputs));
  }
  ValueId Dense(const std::string& name, ValueId x) {
    return Layer(name, FullyConnected{},
                 {x, graph.AddConstant(name + ".w", {2, 2}, std::vector{1.0f, -0.5f, 0.25f, 2.0f}),
                  graph.AddConstant(name + ".b", {2}, std::vector{0.5f, -1.0f})});
  }
  ValueId Move(const std::string& name, ValueId x) {
    return Layer(name, Reshape{graph.values[x].shape}, {x});
  }
  ValueId Average(const std::string& name, ValueId x) {
    return Layer(name, Mean{{{0}, true}}, {x});
  }
  Graph Finish(const std::vector<ValueId>& outputs) {
    for (const ValueId output : outputs) graph.outputs.push_back({"y", output});
    return graph;
  }
};

// x -> first -> a -> b -> sum(first, b) -> last -> softmax
Graph Residual() {
  Builder b;
  const ValueId first = b.Dense("first", b.Input());
  const ValueId sum = b.Layer("sum", Add{}, {first, b.Dense("b", b.Dense("a", first))});
  return b.Finish({b.Layer("softmax", Softmax{}, {b.Dense("last", sum)})});
}

Recipe Bits(int32_t weights, int32_t activations, std::vector<Rule> rules = {}) {
  return {.weights = {.bits = weights},
          .activations = {.bits = activations},
          .rules = std::move(rules)};
}

// "a(4 w2)8": the widths that each layer reads, of its weights, and that it writes.
std::string Widths(const Graph& graph) {
  const auto width = [&](ValueId id) {
    const AffineParams* grid = AnyGridOf(graph.values[id]);
    return grid == nullptr ? "f" : std::to_string(BitsOf(*grid));
  };
  std::vector<std::string> layers;
  for (const Node& node : graph.nodes) {
    std::vector<std::string> read;
    for (const ValueId input : ActivationInputs(node)) read.push_back(width(input));
    if (As<Weighted>(node.op) != nullptr) read.push_back(fmt::format("w{}", width(node.inputs[1])));
    layers.push_back(fmt::format("{}({}){}", node.name, fmt::join(read, " "), width(node.output)));
  }
  return fmt::format("{}", fmt::join(layers, " "));
}

std::string Placed(const Graph& graph, const Recipe& recipe) {
  return Widths(Must(Place(graph, recipe)));
}

QuantizerPlan Point(const Graph& graph, const Recipe& recipe, const std::string& name) {
  for (const QuantizerPlan& point : PlanQuantizers(Must(Place(graph, recipe)), recipe)) {
    if (point.name == name) return point;
  }
  throw std::runtime_error(fmt::format("no point '{}'", name));
}

TEST(MatchesTest, IsLikeAShell) {
  EXPECT_TRUE(Matches("*conv?", "/block1/conv2"));
  EXPECT_TRUE(Matches("conv[12]", "conv2"));
  EXPECT_FALSE(Matches("conv[12]", "conv3"));
  EXPECT_FALSE(Matches("conv", "conv1"));
  EXPECT_TRUE(Matches("layers[0]", "layers[0]"));
}

TEST(PlaceTest, WidthsFollowTheRecipe) {
  const struct {
    const char* why;
    Recipe recipe;
    const char* want;
  } cases[] = {
      {"8 bits by default", {}, "first(8 w8)8 a(8 w8)8 b(8 w8)8 sum(8 8)8 last(8 w8)8 softmax(8)8"},
      {"only inner layers narrow, and the add reads what they do", Bits(2, 4),
       "first(8 w8)4 a(4 w2)4 b(4 w2)8 sum(4 8)8 last(8 w8)8 softmax(8)8"},
      {"wide bits apply to all", Bits(12, 16),
       "first(16 w12)16 a(16 w12)16 b(16 w12)16 sum(16 16)16 last(16 w12)16 softmax(16)16"},
      {"a rule narrows the ends, but not the model's input",
       Bits(8, 8,
            {{.name = "first", .activations = {.bits = 3}},
             {.name = "last", .weights = {.bits = 5}, .activations = {.bits = 6}}}),
       "first/requantize(8)3 first(3 w8)8 a(8 w8)8 b(8 w8)8 sum(8 8)6 last(6 w5)8 softmax(8)8"},
      {"readers that differ get a table", Bits(4, 4, {{.op = "add", .activations = {.bits = 8}}}),
       "first(8 w8)8 a/requantize(8)4 a(4 w4)4 b(4 w4)8 sum(8 8)8 last(8 w8)8 softmax(8)8"},
      {"the later rule wins",
       Bits(8, 8, {{.name = "?", .weights = {.bits = 3}}, {.name = "b", .weights = {.bits = 5}}}),
       "first(8 w8)8 a(8 w3)8 b(8 w5)8 sum(8 8)8 last(8 w8)8 softmax(8)8"},
      {"float layers in a row are not converted between",
       Bits(4, 4, {{.name = "[ab]", .keep_float = true}}),
       "first(8 w8)8 a/dequantize(8)f a(f wf)f b(f wf)f sum/quantize(f)8 sum(8 8)8 last(8 w8)8 "
       "softmax(8)8"},
      {"a conversion writes 8 bits, so a table follows it",
       Bits(4, 4, {{.name = "a", .keep_float = true}}),
       "first(8 w8)8 a/dequantize(8)f a(f wf)f b/quantize(f)8 b/requantize(8)4 b(4 w4)8 sum(8 8)8 "
       "last(8 w8)8 softmax(8)8"},
      {"a rule takes a layer back from float",
       Bits(8, 8, {{.keep_float = true}, {.name = "last", .keep_float = false}}),
       "first(f wf)f a(f wf)f b(f wf)f sum(f f)f last/quantize(f)8 last(8 w8)8 "
       "softmax/dequantize(8)f softmax(f)f"},
      {"a result in 16 bits", Bits(8, 8, {{.name = "last", .output = Rule::Output::kInt16}}),
       "first(8 w8)8 a(8 w8)8 b(8 w8)8 sum(8 8)8 last(8 w8)16 softmax(16)16"},
      {"it stays in 16 bits up to the next layer with weights",
       Bits(8, 8, {{.name = "[ab]", .output = Rule::Output::kInt16}}),
       "first(8 w8)8 a(8 w8)16 b(16 w8)16 sum(8 16)16 last(16 w8)8 softmax(8)8"},
      {"what follows a float result stays in float",
       Bits(8, 8, {{.name = "last", .output = Rule::Output::kFloat}}),
       "first(8 w8)8 a(8 w8)8 b(8 w8)8 sum(8 8)8 last(8 w8)f softmax(f)f"},
      {"a dynamic layer reads floats", Bits(8, 8, {{.name = "last", .dynamic = true}}),
       "first(8 w8)8 a(8 w8)8 b(8 w8)8 sum(8 8)8 last/dequantize(8)f last(f w8)f softmax(f)f"},
  };
  for (const auto& c : cases) EXPECT_EQ(Placed(Residual(), c.recipe), c.want) << c.why;
}

TEST(PlaceTest, NarrowsThroughMovementAndTablesButNotAMean) {
  Builder b;
  const ValueId a = b.Dense("a", b.Move("move", b.Dense("first", b.Input())));
  const ValueId mean = b.Average(
      "mean", b.Dense("b", b.Layer("square", LookupTable{Expression{} * Expression{}}, {a})));
  const ValueId sum = b.Layer("sum", Add{}, {b.Dense("c", mean), b.Dense("d", mean)});
  EXPECT_EQ(Placed(b.Finish({b.Dense("last", sum)}), Bits(8, 4)),
            "first(8 w8)4 move(4)4 a(4 w8)8 square(8)4 b(4 w8)8 mean(8)8 c/requantize(8)4 c(4 w8)8 "
            "d(4 w8)8 sum(8 8)8 last(8 w8)8");
}

TEST(PlaceTest, AnOutputStaysWideForItsUser) {
  Builder b;
  const ValueId features = b.Dense("first", b.Input());
  EXPECT_EQ(Placed(b.Finish({features, b.Dense("last", b.Dense("a", features))}), Bits(4, 4)),
            "first(8 w8)8 a/requantize(8)4 a(4 w4)8 last(8 w8)8");
}

TEST(PlaceTest, MovementAndPortsStayInFloatOnlyToSaveARoundTrip) {
  Builder b;
  const ValueId p = b.Dense("p", b.Move("in", b.Input()));
  const ValueId q = b.Dense("q", b.Move("between", p));
  const Graph graph = b.Finish({b.Layer("out", Concat{1}, {p, q})});
  EXPECT_EQ(Placed(graph, {.rules = {{.op = "fully_connected", .keep_float = true}}}),
            "in(f)f p(f wf)f between(f)f q(f wf)f out(f f)f");
  EXPECT_EQ(
      Placed(graph, {.rules = {{.name = "p", .keep_float = true}}}),
      "in(f)f p(f wf)f between/quantize(f)8 between(8)8 q(8 w8)8 out/dequantize(8)f out(f f)f");
  EXPECT_EQ(Placed(graph, {.rules = {{.name = "q", .keep_float = true}}}),
            "in(8)8 p(8 w8)8 between(8)8 q/dequantize(8)f q(f wf)f out/dequantize(8)f out(f f)f");
}

TEST(PlaceTest, WeightLimitsDecideWhatTheDeviceRuns) {
  const struct {
    QuantizerRecipe weights;
    int32_t min, max;
    const char* verdict;
  } cases[] = {
      {{}, -127, 127, "(no error)"},
      {{.per_channel = false}, -127, 127, "(no error)"},
      {{.bits = 4}, -8, 7, "(no error)"},
      {{.bits = 7, .grid = GridKind::kUniform}, -64, 63, "(no error)"},
      {{.full_range = true}, -128, 127, "layer 'a': weights 'a.w' have all 256 codes"},
      {{.grid = GridKind::kUniform}, -128, 127, "or pass --simulate-only"},
      {{.bits = 9}, -256, 255, "layer 'a': weights 'a.w' have 9 bits"},
  };
  for (const auto& c : cases) {
    const Graph placed = Must(Place(Residual(), {.rules = {{.name = "a", .weights = c.weights}}}));
    const AffineParams want{1, 0, c.min, c.max};
    EXPECT_THAT(placed.values[placed.nodes[1].inputs[1]].channel_grids, ElementsAre(want, want));
    EXPECT_THAT(ErrorOf(CheckRunsOnDevice(placed)), HasSubstr(c.verdict));
  }
  EXPECT_TRUE(CheckRunsOnDevice(Must(Place(Residual(), Bits(8, 16)))).ok());
}

TEST(PlaceTest, ARuleThatChangesNothingIsAnError) {
  const auto error = [](Rule rule) {
    rule.origin = "r.toml:3";
    return ErrorOf(Place(Residual(), {.rules = {rule}}));
  };
  EXPECT_THAT(error({.name = "frist"}),
              AllOf(HasSubstr("r.toml:3: no layer's name matches 'frist'"),
                    HasSubstr("did you mean 'first'?")));
  EXPECT_THAT(error({.op = "Add"}),
              HasSubstr("fully_connected, add, softmax (did you mean 'add'?)"));
  EXPECT_THAT(error({.name = "sum", .weights = {.bits = 4}}), HasSubstr("only about weights"));
  EXPECT_THAT(error({.name = "sum", .dynamic = true}), HasSubstr("`dynamic` is for convolutions"));
  EXPECT_THAT(error({.output = Rule::Output::kInt16, .dynamic = true}),
              HasSubstr("its result cannot be int16"));
}

std::pair<Graph, Recipe> RandomCase(std::mt19937& random) {
  Builder b;
  std::vector<ValueId> values = {b.Input("x"), b.Input("z")};
  const auto any = [&] { return values[random() % values.size()]; };
  const auto bits = [&] { return static_cast<int32_t>(2 + random() % 8); };
  Recipe recipe{.weights = {.bits = bits()}, .activations = {.bits = bits()}};
  const ValueId constant = b.graph.AddConstant("k", {1, 2}, std::vector{3.0f, -1.0f});
  for (int i = 0; i < 10; ++i) {
    const std::string name = fmt::format("n{}", i);
    const ValueId x = any();
    const ValueId other = random() % 4 == 0 ? constant : any();
    const auto kind = random() % 7;
    if (kind <= 2) values.push_back(b.Dense(name, x));
    if (kind == 3) values.push_back(b.Layer(name, Add{}, {x, other}));
    if (kind == 4) values.push_back(b.Move(name, x));
    if (kind == 5) values.push_back(b.Layer(name, Softmax{}, {x}));
    if (kind == 6) values.push_back(b.Average(name + "m", b.Layer(name, Concat{0}, {x, other})));
    if (random() % 5 == 0) recipe.rules.push_back({.name = name, .keep_float = true});
    if (random() % 5 == 0) recipe.rules.push_back({.name = name, .activations = {.bits = bits()}});
  }
  return {b.Finish({values.back(), any(), any()}), recipe};
}

TEST(PlaceTest, RandomGraphsKeepTheirResultsAndGetConsistentGrids) {
  for (int seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    const auto [graph, recipe] = RandomCase(random);
    const Graph placed = Must(Place(graph, recipe));
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, Widths(placed)));
    const std::vector<std::vector<double>> inputs = {{0.5, -2}, {1.5, 0.25}};
    ASSERT_EQ(RunReference(placed, inputs), RunReference(graph, inputs));

    for (const Node& node : placed.nodes) {
      const std::optional<AffineParams> output = placed.values[node.output].grid;
      for (const ValueId id : ActivationInputs(node)) {
        const std::optional<AffineParams> input = placed.values[id].grid;
        ASSERT_EQ(input.has_value() != output.has_value(), Converts(node.op));
        ASSERT_TRUE(RuleOf(node.op) != QuantRule::kSharedGrid || input == output);
      }
      const std::set<std::string_view> unbounded = {"mean", "softmax", "convert"};
      ASSERT_TRUE(!output || !unbounded.contains(NameOf(node.op)) || BitsOf(*output) >= 8);
    }

    std::set<std::string> names;
    std::vector<int> points(placed.values.size());
    for (const QuantizerPlan& point : PlanQuantizers(placed, recipe)) {
      ASSERT_TRUE(names.insert(point.name).second) << point.name;
      for (const ValueId id : point.values) ++points[id];
    }
    for (ValueId id = 0; id < points.size(); ++id) {
      ASSERT_EQ(points[id], AnyGridOf(placed.values[id]) != nullptr ? 1 : 0);
    }
  }
}

TEST(PlanQuantizersTest, DefaultsInTheOrderOfExecution) {
  const Recipe recipe = Bits(4, 4);
  std::vector<std::string> rows;
  for (const QuantizerPlan& p : PlanQuantizers(Must(Place(Residual(), recipe)), recipe)) {
    const bool weights = p.target == Target::kWeights;
    EXPECT_EQ(p.format.kind, weights ? GridKind::kSymmetric : GridKind::kUniform);
    EXPECT_EQ(p.per_channel, weights);
    rows.push_back(fmt::format("{} {}..{} {} {} {}", p.name, p.format.min, p.format.max, p.observer,
                               p.method, fmt::join(p.layers, ",")));
  }
  EXPECT_THAT(rows,
              ElementsAre("x -128..127 minmax ste first", "first.w -127..127 minmax lsq first",
                          "first -8..7 mse lsq first,a,sum", "a.w -8..7 mse lsq a",
                          "a -8..7 mse lsq a,b", "b.w -8..7 mse lsq b", "b -128..127 mse lsq b,sum",
                          "sum -128..127 mse lsq sum,last", "last.w -127..127 minmax lsq last",
                          "last -128..127 minmax ste last,softmax",
                          "softmax -128..127 minmax ste softmax"));
}

TEST(PlanQuantizersTest, EndsAreClippedOnlyOnRequest) {
  Recipe recipe{
      .activations = {.observer = "percentile", .observer_settings = {{"percentile", 99}}}};
  EXPECT_EQ(Point(Residual(), recipe, "x").observer_settings, Settings{});
  recipe.rules = {{.name = "softmax", .keep_float = true},
                  {.name = "first", .activations = {.observer = "kl"}}};
  EXPECT_EQ(Point(Residual(), recipe, "last").observer, "minmax");
  EXPECT_EQ(Point(Residual(), recipe, "x").observer, "kl");
  EXPECT_EQ(Point(Residual(), recipe, "x").method, "ste");
  recipe.calibration.clip_ends = true;
  EXPECT_EQ(Point(Residual(), recipe, "last").observer, "percentile");
  EXPECT_EQ(Point(Residual(), recipe, "last").method, "lsq");
}

TEST(PlanQuantizersTest, SettingsLastWhileTheirMethodDoes) {
  const Recipe recipe{
      .activations = {.method_settings = {{"margin", 0}}},
      .rules = {
          {.name = "a",
           .activations = {.method = "lsq", .method_settings = {{"gradient_scale", 1}}}},
          {.name = "b", .activations = {.method = "tqt"}},
          {.name = "last", .activations = {.grid = GridKind::kPowerOfTwo, .always_signed = true}}}};
  EXPECT_EQ(Point(Residual(), recipe, "first").method_settings,
            (Settings{{"gradient_scale", 1}, {"margin", 0}}));
  const QuantizerPlan tqt = Point(Residual(), recipe, "a");
  EXPECT_EQ(tqt.method_settings, Settings{});
  EXPECT_EQ(tqt.format.kind, GridKind::kSymmetric);
  EXPECT_TRUE(tqt.format.may_be_unsigned);
  EXPECT_FALSE(Point(Residual(), recipe, "sum").format.may_be_unsigned);
}

TEST(PlanQuantizersTest, CandidatesAreForWhatTheirBitsNarrow) {
  const Recipe recipe{.weights = {.bits = 4, .candidates = {{2, 4, 8}}},
                      .rules = {{.name = "b", .weights = {.bits = 3}}}};
  EXPECT_THAT(Point(Residual(), recipe, "a.w").candidates, ElementsAre(2, 4, 8));
  EXPECT_THAT(Point(Residual(), recipe, "b.w").candidates, ElementsAre(3));
  EXPECT_THAT(Point(Residual(), recipe, "first.w").candidates, ElementsAre(8));
}

TEST(PlanQuantizersTest, SolvingAndFreezingChangeNoEarlierPoint) {
  const Recipe recipe = Bits(4, 4, {{.op = "add", .activations = {.observer = "kl"}}});
  Graph graph = Must(Place(Residual(), recipe));
  const auto describe = [&] {
    std::vector<std::string> rows;
    for (const QuantizerPlan& p : PlanQuantizers(graph, recipe)) {
      rows.push_back(fmt::format("{} {} {}", p.name, p.format.max, p.observer));
    }
    return rows;
  };
  std::vector<std::string> want = describe();
  want.insert(std::ranges::find(want, "sum 127 mse"), "b@sum 127 kl");

  for (Node& node : std::exchange(graph.nodes, {})) {
    if (node.name == "sum") node.inputs[1] = Must(AppendPrivateCopy(graph, node, node.inputs[1]));
    graph.nodes.push_back(node);
  }
  for (Node& node : graph.nodes) {
    if (As<LookupTable>(node.op) == nullptr) continue;
    node.inputs.push_back(graph.AddConstant("table", {256}, std::vector<int8_t>(256)));
  }
  EXPECT_EQ(describe(), want);
}

}  // namespace
}  // namespace tare
