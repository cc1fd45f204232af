// The exact sums of a GPU, on an emulated one whose matrix products can be made to fail.
#include <memory>
#include <span>
#include <vector>

#include "calib/sim/gpu/gpu.h"
#include "calib/verify/engine.h"
#include "models/graph/graph.h"
#include "tests/support/emulated_gpu.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

// Every product is 127 * 255, and the bias takes all but 5 units of their sum back out.
Graph LongSum(const Op& op, const std::vector<int64_t>& input,
              const std::vector<int64_t>& weights) {
  const int64_t outputs = weights[0];
  int64_t depth = 1;
  for (const int64_t size : std::span(weights).subspan(1)) depth *= size;
  Graph graph;
  const ValueId x = graph.AddInput("x", {input.begin(), input.end()});
  const ValueId w = graph.AddConstant("w", {weights.begin(), weights.end()},
                                      std::vector<int8_t>(outputs * depth, 127));
  const ValueId bias = graph.AddConstant(
      "b", {outputs}, std::vector(outputs, static_cast<int32_t>(5 - depth * 127 * 255)));
  const ValueId y = Must(graph.AddNode("layer", op, {x, w, bias}));
  graph.outputs.push_back({"y", y});
  graph.values[x].grid = {1, -128};
  graph.values[w].channel_grids.assign(outputs, {1, 0, -127, 127});
  graph.values[y].grid = {1, 0};
  return graph;
}

TEST(GpuSumsTest, AreExactPastFloatPrecisionEvenIfMatrixProductsFail) {
  const Graph graphs[] = {
      LongSum(FullyConnected{}, {2709}, {4, 2709}),
      LongSum(Conv{{}, {{3}, {3}}}, {1, 3, 3, 301}, {4, 3, 3, 301}),
      LongSum(Conv{{}, {{3}, {3}}, /*groups=*/2}, {1, 3, 3, 602}, {4, 3, 3, 301}),
      LongSum(Conv{{}, {{25}, {25}}, /*groups=*/4}, {1, 25, 25, 4}, {4, 25, 25, 1}),
  };
  testing::internal::CaptureStderr();
  using enum gpu::Emulation::Products;
  for (const auto products : {kWrong, kRefused, kExact}) {
    SCOPED_TRACE(static_cast<int>(products));
    gpu::TheEmulation().products = products;
    for (const Graph& graph : graphs) {
      Array x{{1}};
      for (const Dim& size : graph.values[graph.inputs[0].value].shape)
        x.shape.push_back(size.factor());
      x.values.assign(ElementCount(graph.values[graph.inputs[0].value].shape).factor(), 255);
      const std::unique_ptr<Engine> engine = MakeTorchEngine(graph, Must(gpu::OpenGpu(0)).device);
      EXPECT_THAT(Must(engine->Run({{x}}))[0].values, testing::Each(5));

      // After the trial, it waits only for the result.
      gpu::TheEmulation().waits = 0;
      Must(engine->Run({{x}}));
      EXPECT_EQ(gpu::TheEmulation().waits, 1);
    }
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("a slower method"));
}

}  // namespace
}  // namespace tare::conformance
