#include "models/serialize/serialize.h"

#include <cmath>
#include <functional>
#include <set>

#include "sdk/base/testing.h"
#include "sdk/format/mapped_file.h"

namespace tare {
namespace {

using ::testing::HasSubstr;

enum : ValueId { kX, kWeights, kBias, kHidden, kSum, kFlat };

Graph FrozenGraph() {
  Graph graph;
  const Dim batch = Dim::Named("batch");
  graph.AddInput("x", {batch, 2, 2, 3});
  graph.AddConstant("w", {3, 1, 1, 3}, std::vector<int8_t>{1, 2, 3, 4, 5, 6, 7, 8, 9});
  graph.AddConstant("b", {3}, std::vector<int32_t>{1, 2, 3});
  Must(graph.AddNode("conv", Conv{{Bounds{0, 6}}}, {kX, kWeights, kBias}));
  Must(graph.AddNode("add", Add{}, {kHidden, kX}));
  Must(graph.AddNode("flatten", Reshape{{batch * 4, 3}}, {kSum}));
  for (const ValueId id : {kX, kHidden, kSum, kFlat}) graph.values[id].grid = {0.5f, -3};
  graph.values[kWeights].channel_scales = {0.1f, 0.2f, 0.3f};
  graph.outputs.push_back({"y", kFlat});
  graph.inputs[0].preprocessing = {
      .fit = Fit::kLetterbox, .pad_value = 114, .bgr = true, .mean = {1, 2, 3}};
  graph.default_sizes = {{"batch", 1}};
  graph.metadata = {{"classes", "cat, dog"}};
  graph.self_test = {7, {1, 2, 3}};
  return graph;
}

TEST(SerializeTest, KeepsNamesDimensionsPreprocessingAndMetadata) {
  const Graph graph = FrozenGraph();
  const std::vector<std::byte> file = Must(Serialize(graph));
  const Graph read = Must(Deserialize(file));
  EXPECT_EQ(read.inputs[0].preprocessing, graph.inputs[0].preprocessing);
  EXPECT_EQ(read.metadata, graph.metadata);
  EXPECT_EQ(read.default_sizes, graph.default_sizes);
  EXPECT_EQ(ToString(read.values[kFlat].shape), "[4*batch, 3]");
  EXPECT_EQ(read.values[kWeights].name, "w");
  EXPECT_EQ(Must(Serialize(read)), file);
}

TEST(SerializeTest, EqualConstantsAreStoredOnce) {
  Graph graph = FrozenGraph();
  graph.AddConstant("large", {10'000}, std::vector<int8_t>(10'000, 1));
  const size_t with_one = Must(Serialize(graph)).size();
  graph.AddConstant("equal", {100, 100}, std::vector<int8_t>(10'000, 1));
  EXPECT_LT(Must(Serialize(graph)).size(), with_one + 200);
}

TEST(DeserializeTest, OpensVersion1Whole) {
  const Graph graph =
      Must(Deserialize(Must(format::MappedFile::Open("sdk/format/testdata/v1.tare")).bytes()));
  std::set<std::string_view> ops;
  for (const Node& node : graph.nodes) {
    ops.insert(NameOf(node.op));
    if (const auto* table = As<Table>(node.op);
        table != nullptr && table->expression != Expression()) {
      EXPECT_EQ(table->expression.ToString(), "x * sigmoid(x)");
    }
  }
  EXPECT_EQ(ops.size(), 15);
  EXPECT_EQ(ToString(graph.values[graph.inputs[0].value].shape), "[batch, 3, height, 8]");
  EXPECT_EQ(graph.inputs[0].preprocessing.value().mean[0], 0.485f);
  EXPECT_EQ(graph.metadata.at("purpose"), "every operator of format version 1");
}

// The writer checks none of this, so these files have a valid checksum.
TEST(DeserializeTest, RefusesWhatTheKernelsCannotCompute) {
  const auto set = [](Value& value, Elements elements) {
    value.constant = std::make_shared<const Elements>(std::move(elements));
  };
  const struct {
    std::function<void(Graph&)> damage;
    const char* want;
  } cases[] = {
      {[](Graph& g) { g.values[kX].grid->scale = NAN; }, "tensor 'x': a scale is not a positive"},
      {[](Graph& g) { g.values[kX].grid->zero_point = 128; }, "outside int8"},
      {[](Graph& g) { g.values[kWeights].channel_scales[1] = 256; }, "node 'conv': its scales"},
      {[](Graph& g) { g.values[kWeights].channel_scales.pop_back(); }, "lacks a scale"},
      {[](Graph& g) { g.values[kHidden].grid->scale = 200; }, "node 'add': its scales"},
      {[](Graph& g) { g.values[kFlat].grid->zero_point = 0; }, "differ in scale or zero point"},
      {[&](Graph& g) { set(g.values[kWeights], std::vector<int8_t>(9, -128)); },
       "a weight is -128"},
      {[&](Graph& g) { set(g.values[kWeights], std::vector<int8_t>(8)); },
       "does not fit its 8 bytes"},
      {[&](Graph& g) { set(g.values[kBias], std::vector<int32_t>(3, INT32_MAX)); }, "can overflow"},
      {[](Graph& g) { g.values[kHidden].shape[1] = 1; }, "would be [1, 2, 2, 3]"},
      {[](Graph& g) { g.values[kFlat].shape[1] = 4; }, "node 'flatten': it cannot take"},
      {[](Graph& g) { std::get<Conv>(g.nodes[0].op).window.width.stride = 0; }, "window is empty"},
      {[](Graph& g) { std::swap(g.nodes[0], g.nodes[1]); }, "not yet written"},
      {[](Graph& g) { g.nodes[1].inputs[1] = 99; }, "not yet written"},
      {[](Graph& g) { g.nodes[1].inputs.pop_back(); }, "has 1 inputs, but takes 2"},
      {[](Graph& g) { g.outputs[0].value = kBias; }, "'y' is no int8 tensor"},
      {[](Graph& g) { g.self_test->digests.pop_back(); }, "lacks a digest"},
      {[](Graph& g) { g.default_sizes["batch"] = 1 << 30; }, "2^31 elements"},
  };
  for (const auto& c : cases) {
    Graph graph = FrozenGraph();
    c.damage(graph);
    EXPECT_THAT(ErrorOf(Deserialize(Must(Serialize(graph)))), HasSubstr(c.want));
  }
}

}  // namespace
}  // namespace tare
