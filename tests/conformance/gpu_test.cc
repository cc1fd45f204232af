// Drives every operator through the executor on a GPU, beside the CPU. The GPU is emulated,
// unless LibTorch has CUDA. The GPU check runs this too.
#include "calib/sim/gpu/gpu.h"

#include <ATen/Context.h>
#include <ATen/ops/arange.h>

#include <array>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "calib/sim/feeds.h"
#include "calib/sim/freeze.h"
#include "calib/verify/agreement.h"
#include "calib/verify/engine.h"
#include "models/graph/selection.h"
#include "tests/conformance/table.h"
#include "tests/support/results.h"

namespace tare::conformance {
namespace {

constexpr uint32_t kSeeds = 42;

at::Device Gpu() {
  static const at::Device kGpu =
      std::getenv("TARE_CHECK_ON_CPU") != nullptr ? at::kCPU : Must(gpu::OpenGpu(0)).device;
  return kGpu;
}

// Relative to the largest value.
double Error(const at::Tensor& found, const at::Tensor& expected) {
  if (!expected.is_floating_point()) return found.equal(expected) ? 0 : 1;
  return found.sub(expected).abs().max().item<double>() /
         (expected.abs().max().item<double>() + 1e-2);
}

std::vector<float> Simulate(const Graph& graph, const std::vector<Array>& data, at::Device device) {
  return Must(MakeTorchEngine(graph, device)->Run(data))[0].values;
}

// The output, and then the gradient of each input and float constant that has one.
std::vector<at::Tensor> Differentiate(const Graph& graph, const std::vector<Array>& data,
                                      at::Device device) {
  sim::Executor executor(graph, device);
  sim::Executor::Feeds feeds = ToFeeds(graph, data);
  std::vector<at::Tensor> leaves;
  for (auto& [id, tensor] : feeds)
    leaves.push_back(tensor = tensor.to(device).requires_grad_(tensor.is_floating_point()));
  for (const Node& node : graph.nodes) {
    if (RuleOf(node.op) != QuantRule::kWeighted) continue;
    for (const size_t input : {Weighted::kWeights, Weighted::kBias}) {
      leaves.push_back(executor.parameters().MakeMutable(node.inputs[input]).requires_grad_());
    }
  }
  const at::Tensor y = Must(executor.Run(feeds, ValuesOf(graph.outputs)))[0];
  // An argmax has no gradient. That of a bias is a sum, which rounding would swamp if it cancelled.
  if (y.requires_grad())
    y.backward(at::arange(y.numel(), at::kFloat).sin().add(1).view(y.sizes()).to(device));
  std::vector results{y.detach().cpu()};
  for (const at::Tensor& leaf : leaves) {
    if (leaf.grad().defined()) results.push_back(leaf.grad().cpu());
  }
  return results;
}

class GpuTest : public testing::TestWithParam<Row> {
 protected:
  GpuTest() {
    SetTorchThreads(1);
    // Training lets oneDNN round gradients, which would hide a small fault.
    at::globalContext().setUserEnabledMkldnn(false);
  }
};

void ExpectTheCpusResults(RandomGraph random, Widths widths) {
  std::vector<Array> data = random.DrawData(3);
  const Graph calibrated = random.Calibrate(data, widths);
  const std::vector<at::Tensor> expected = Differentiate(calibrated, data, at::kCPU);
  const auto on_gpu = [&](bool rounds_gradients) {
    at::globalContext().setAllowTF32CuDNN(rounds_gradients);
    return Differentiate(calibrated, data, Gpu());
  };
  const std::vector<at::Tensor> precise = on_gpu(false);
  const std::vector<at::Tensor> found = on_gpu(true);
  const std::vector<at::Tensor> again = on_gpu(true);
  ASSERT_EQ(precise.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    SCOPED_TRACE(i == 0 ? "the output" : "gradient " + std::to_string(i));
    ASSERT_LE(Error(precise[i], expected[i]), 1e-4);
    // Bfloat16 has 8 bits, and a sum may cancel some of them.
    ASSERT_LE(Error(found.at(i), expected[i]), 0.1);
    ASSERT_TRUE(again.at(i).equal(found[i])) << "a resumed run would differ";
  }
  if (widths == Widths::kFloat) {
    // A float model has other kernels.
    const at::Tensor plain = sim::ToTensor(Simulate(random.graph(), data, Gpu()));
    ASSERT_LE(Error(plain, sim::ToTensor(Simulate(random.graph(), data, at::kCPU))), 1e-4);
  }
  ASSERT_TRUE(found[0].equal(expected[0]));
  const Graph frozen = Freeze(calibrated);
  const auto differences = [&] {
    return CountDifferences({{}, Simulate(frozen, data, Gpu())},
                            {{}, Simulate(frozen, data, at::kCPU)});
  };
  ASSERT_EQ(differences(), 0);
  if (widths != Widths::kFloat || HasCounts(frozen)) return;
  random.AddExtremes(data);
  ASSERT_EQ(differences(), 0) << "with extreme values";
}

TEST_P(GpuTest, GivesTheCpusBytesAndGradients) {
  constexpr std::array kWidths{Widths::kInt8,  Widths::kNarrow, Widths::kFloat,  Widths::kDecoding,
                               Widths::kInt16, Widths::kMixed,  Widths::kDynamic};
  for (uint32_t seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    ExpectTheCpusResults(DrawOperator(GetParam(), seed), kWidths.at(seed / 3 % kWidths.size()));
  }
}

// Those that have kernels for whole packs of channels, and for some shapes of window.
class GpuWindowTest : public GpuTest {};

TEST_P(GpuWindowTest, GivesThemForWholePacksToo) {
  for (uint32_t seed = 0; seed < 4 * kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    RandomGraph random(seed);
    const ValueId x =
        random.Input({1, random.Int(1, 6), random.Int(3, 19), seed % 2 == 0 ? 24 : 48});
    random.graph().outputs.push_back({"y", GetParam().draw(random, x)});
    ExpectTheCpusResults(std::move(random), seed % 8 < 2 ? Widths::kFloat : Widths::kInt8);
  }
}

std::vector<Row> WindowRows() {
  std::vector<Row> rows(Rows().begin(), Rows().end());
  std::erase_if(
      rows, [](const Row& row) { return !row.name.ends_with("conv") && row.name != "max_pool"; });
  return rows;
}

std::string NameOfRow(const testing::TestParamInfo<Row>& row) {
  return std::string(row.param.name);
}

INSTANTIATE_TEST_SUITE_P(All, GpuTest, testing::ValuesIn(Rows().begin(), Rows().end()), NameOfRow);
INSTANTIATE_TEST_SUITE_P(All, GpuWindowTest, testing::ValuesIn(WindowRows()), NameOfRow);

}  // namespace
}  // namespace tare::conformance
