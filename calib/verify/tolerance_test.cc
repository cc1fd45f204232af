#include "calib/verify/tolerance.h"

#include <cmath>

#include "calib/verify/deviation.h"
#include "calib/verify/self_test.h"
#include "sdk/format/self_test.h"
#include "tests/support/results.h"

namespace tare {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Ne;
using ::testing::SizeIs;

// x is moved; doubled in float; and then quantized in steps of 0.5.
Graph FloatThenCodes() {
  Graph graph;
  const ValueId x = graph.AddInput("x", {100});
  const ValueId moved = Must(graph.AddNode("moved", Reshape{{10, 10}}, {x}));
  const ValueId doubled = Must(graph.AddNode("doubled", Add{}, {moved, moved}));
  const ValueId codes = Must(graph.AddNode("codes", Convert{}, {doubled}));
  graph.values[codes].grid = {0.5f};
  graph.outputs = {{"moved", moved}, {"doubled", doubled}, {"codes", codes}};
  return graph;
}

std::vector<Array> Ramp(float top) {
  Array x{{1, 100}};
  for (int i = 0; i < 100; ++i) x.values.push_back(top * static_cast<float>(i) / 99);
  return {x};
}

TEST(ToleranceTest, IsFourTimesWhatALayersErrorDoesToAnOutput) {
  Graph graph = FloatThenCodes();
  Must(WidenTolerances(graph, Ramp(10)));
  EXPECT_EQ(graph.outputs[0].tolerance, std::nullopt) << "moving floats is exact";
  const float error = 1e-4f * 20 + 1e-6f * 10;
  EXPECT_NEAR(graph.outputs[1].tolerance.value(), 4 * error, 0.04 * error);
  EXPECT_THAT(graph.outputs[2].tolerance.value(), AllOf(Ge(4 * 0.5f), Le(8 * 0.5f)));

  const std::optional<float> before = graph.outputs[1].tolerance;
  Must(WidenTolerances(graph, Ramp(1)));
  EXPECT_EQ(graph.outputs[1].tolerance, before) << "it never shrinks";
}

TEST(ToleranceTest, TheSelfTestHasDigestsOfExactNodesAndSamplesOfOtherOutputs) {
  Graph graph = FloatThenCodes();
  Must(AddSelfTest(graph));
  const SelfTest& test = graph.self_test.value();
  EXPECT_THAT(test.digests,
              ElementsAre(Ne(format::kNoDigest), format::kNoDigest, format::kNoDigest));
  ASSERT_THAT(test.output_samples, ElementsAre(SizeIs(0), SizeIs(64), SizeIs(64)));
  EXPECT_EQ(test.output_samples[1][32], 2 * format::GenerateInput(test.seed, 0, 100)[50] / 128.0);
}

TEST(DeviationTest, TellsApartIntegersThatAreOneFloat) {
  Deviation exact;
  EXPECT_EQ(AddToDeviation(exact, Array::OfIntegers({1}, {1 << 30}),
                           Array::OfIntegers({1}, {(1 << 30) + 1})),
            1);
}

TEST(DeviationTest, CountsWhatIsPastTheTolerance) {
  const Array simulated{{6}, {1, 1, 1, INFINITY, NAN, 1}};
  const Array actual{{6}, {1, 1.25f, 0.5f, INFINITY, NAN, NAN}};
  std::vector<Deviation> outputs{{"exact"}, {"near", 0.25f}};
  EXPECT_EQ(AddToDeviation(outputs[0], simulated, actual), 3);
  EXPECT_EQ(AddToDeviation(outputs[1], simulated, actual), 2);
  EXPECT_THAT(DescribeTolerances(outputs), AllOf(testing::StartsWith("Output 'near'"),
                                                 HasSubstr("is 0.25"), HasSubstr("was 0.5")));
}

}  // namespace
}  // namespace tare
