// The kernels, on the emulated GPU, against the CPU's own passes.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/zeros.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "calib/scheme/observers/histogram.h"
#include "calib/sim/gpu/cuda/check/cases.h"
#include "calib/sim/gpu/cuda/emulate.h"
#include "calib/sim/gpu/cuda/kernels/layout.h"
#include "calib/sim/gpu/gpu.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/rounding.h"
#include "calib/sim/tensors.h"
#include "tests/support/results.h"

namespace tare::cuda {
namespace {

using ::testing::Each;
using ::testing::FieldsAre;
using Mask = GradientRule::Mask;
using Tensors = std::vector<at::Tensor>;

constexpr AffineParams kGrid{0.125f, -3, -100, 90};
constexpr Bounds kBounds{-20, 6};

void RunPass(const Pass& pass) {
  std::vector<float> scratch(ScratchSize(pass), NAN);
  Emulate(pass, scratch.data(), Order::kAscending);
}

float* Data(const at::Tensor& tensor) { return tensor.mutable_data_ptr<float>(); }

// `compute` gets copies of the inputs, on one device and then on the other. Its first `exact`
// results must be equal. The others are sums, which the CPU adds in another order.
void ExpectSameOnGpu(const Tensors& inputs, const auto& compute, size_t exact = SIZE_MAX) {
  const auto results_on = [&](at::Device device) {
    Tensors copies;
    for (const at::Tensor& input : inputs) copies.push_back(input.clone().to(device));
    return compute(copies);
  };
  const Tensors expected = results_on(at::kCPU);
  const Tensors found = results_on(Must(gpu::OpenGpu(0)).device);
  for (size_t i = 0; i < expected.size(); ++i) {
    const auto largest = [](const at::Tensor& x) { return x.abs().max().item<double>(); };
    const at::Tensor wanted = expected[i].to(at::kDouble);
    EXPECT_FALSE(found[i].is_cpu());
    EXPECT_LE(largest(found[i].cpu().sub(wanted)), i < exact ? 0 : 1e-4 * largest(wanted))
        << "result " << i;
  }
}

struct Method {
  std::string name;
  Settings settings;
  GridKind kind;

  std::unique_ptr<Quantizer> Make() const {
    return *Registry().MakeQuantizer(Target::kActivations, name, {kind}, settings);
  }
};

const Method kMethods[] = {
    {"lsq", {}, GridKind::kUniform},
    {"lsq", {{"margin", 0}}, GridKind::kSymmetric},
    {"tqt", {}, GridKind::kPowerOfTwo},
    {"ste", {}, GridKind::kUniform},
    {"ste", {{"masked", 0}}, GridKind::kUniform},
};

class KernelsTest : public ::testing::TestWithParam<Shape> {
 protected:
  // Whole numbers from -most up to but without most.
  at::Tensor Random(at::IntArrayRef shape, int64_t most) {
    return at::randint(-most, most, shape, generator_, at::kFloat);
  }
  // Every fourth lies halfway between two codes, and some lie beyond the grids.
  at::Tensor Reals() { return Random(sizes_, 600).div(32); }
  at::Tensor Codes() { return Random(sizes_, 128).to(at::kChar); }
  at::Tensor Gradients() { return Random(sizes_, 1000).div(999); }
  at::Tensor Sums() { return Random(sizes_, 20000).to(at::kInt); }
  at::Tensor Bias() { return Random({columns_}, 3000).to(at::kInt); }
  at::Tensor Multipliers() { return Random({columns_}, 50).add(114).reciprocal(); }

  static at::Tensor Grids(int64_t count) {
    std::vector<AffineParams> grids;
    for (int64_t i = 0; i < count; ++i) {
      grids.push_back(i % 2 == 0 ? kGrid : AffineParams{1.1f + i % 7, 0, -8, 7});
    }
    return sim::PackGrids(grids);
  }
  // One is enough where only the layout is new.
  std::span<const Method> Methods() const {
    return std::span(kMethods).first(count_ == kCappedShape.count() ? 1 : std::size(kMethods));
  }

  const int64_t rows_ = GetParam().rows;
  const int64_t columns_ = GetParam().columns;
  const int64_t count_ = GetParam().count();
  const std::vector<int64_t> sizes_{rows_, columns_};
  at::Generator generator_ = at::detail::createCPUGenerator(1);
};

TEST_P(KernelsTest, Quantize) {
  ExpectSameOnGpu({Reals(), Grids(rows_)}, [](const Tensors& in) {
    return Tensors{sim::Quantize(in[0], kGrid), sim::QuantizeCentered(in[0], kGrid),
                   sim::QuantizeCentered(in[0], in[1])};
  });
}

TEST_P(KernelsTest, Requantize) {
  ExpectSameOnGpu({Sums(), Bias(), Multipliers()}, [](const Tensors& in) {
    return Tensors{sim::RequantizeChannels(in[0], {in[1], in[2]}, kGrid)};
  });
}

TEST_P(KernelsTest, RoundLayer) {
  const at::Tensor weights = Reals();
  const at::Tensor bias = Random({rows_}, 9000).div(64);
  const at::Tensor grids = Grids(rows_);
  const at::Tensor codes = weights.new_empty({columns_, rows_}, at::kChar).t();
  const at::Tensor centered = weights.new_empty(sizes_);
  const sim::Rescaling found{bias.to(at::kInt), bias.clone()};
  RunPass(RoundLayerPass<float>{rows_, columns_, Data(weights), Data(bias),
                                static_cast<const AffineParams*>(grids.const_data_ptr()),
                                /*input=*/{0.25f, -7}, /*output_scale=*/0.3f,
                                codes.mutable_data_ptr<int8_t>(), 1, rows_, Data(centered),
                                found.bias.mutable_data_ptr<int32_t>(), Data(found.multipliers)});

  const at::Tensor rounded = sim::QuantizeCentered(weights, grids);
  const sim::Rescaling expected = sim::RescalingOf(bias, grids, 0.25f, 0.3f);
  EXPECT_TRUE(centered.equal(rounded));
  EXPECT_TRUE(codes.to(at::kFloat).equal(rounded));
  EXPECT_TRUE(found.multipliers.equal(expected.multipliers));
  EXPECT_TRUE(found.bias.equal(expected.bias.add(rounded.sum(1).to(at::kInt), 7)));
}

TEST_P(KernelsTest, PassesOverCodes) {
  ExpectSameOnGpu({Codes(), Codes(), Random({256}, 127)}, [](const Tensors& in) {
    return Tensors{
        sim::Dequantize(in[0], kGrid), sim::Center(in[0], kGrid, at::kBFloat16),
        sim::AddCodes(in[0], -7, in[1], 12,
                      MakeAddParams(0.05f, 0.07f, kGrid.scale, /*subtract=*/true), kGrid),
        sim::LookUp(in[0], in[2]), sim::LookUp(in[0], in[2].to(at::kChar))};
  });
}

TEST_P(KernelsTest, QuantizeBackward) {
  for (const Method& method : Methods()) {
    SCOPED_TRACE(method.name);
    const auto quantizer = method.Make();
    const auto gradients = [&](const Tensors& in) {
      const at::Tensor x = in[0].requires_grad_();
      const at::Tensor log_scale = in[1].requires_grad_();
      sim::RoundActivations(x, kGrid, {quantizer.get(), log_scale}).backward(in[2]);
      return Tensors{x.grad(), log_scale.grad()};
    };
    ExpectSameOnGpu({Reals(), at::zeros({1}), Gradients()}, gradients, /*exact=*/1);
  }
}

TEST_P(KernelsTest, RequantizeBackward) {
  for (const Method& method : Methods()) {
    SCOPED_TRACE(method.name);
    const auto quantizer = method.Make();
    const auto gradients = [&](const Tensors& in) {
      const at::Tensor sums = in[0].is_cpu() ? in[0].to(at::kFloat) : in[0];
      return sim::Backward({sums, {in[1], in[2]}, {}, kBounds}, kGrid, quantizer.get(), in[3]);
    };
    ExpectSameOnGpu({Sums(), Bias(), Multipliers(), Gradients()}, gradients, /*exact=*/1);
  }
}

TEST_P(KernelsTest, WeightsBackward) {
  for (const Method& method : Methods()) {
    const auto quantizer = method.Make();
    const auto gradients = [&](const Tensors& in) {
      const at::Tensor weights = in[0].requires_grad_();
      const at::Tensor log_scale = in[2].requires_grad_();
      sim::RoundWeights(weights, in[1], {quantizer.get(), log_scale}).backward(in[3]);
      return Tensors{weights.grad(), log_scale.grad()};
    };
    for (const int64_t scales : {rows_, int64_t{1}}) {
      SCOPED_TRACE(method.name + " with scales: " + std::to_string(scales));
      ExpectSameOnGpu({Reals(), Grids(rows_), at::zeros({scales}), Gradients()}, gradients,
                      /*exact=*/1);
    }
  }
}

TEST_P(KernelsTest, OptimizersTakeLibTorchsStep) {
  for (const bool adam : {true, false}) {
    const at::Tensor gradient = Gradients();
    const Tensors expected{Reals(), Gradients(), Gradients().square()};
    const Tensors found{expected[0].clone(), expected[1].clone(), expected[2].clone()};
    if (adam) {
      at::_fused_adamw_(expected[0], gradient, expected[1], expected[2], {},
                        /*state_steps=*/gradient.new_full({}, 2), /*lr=*/0.05, 0.9, 0.99,
                        /*weight_decay=*/0.1, /*eps=*/1e-3, /*amsgrad=*/false, /*maximize=*/false);
    } else {
      at::_fused_sgd_(expected[0], gradient, expected[1], /*weight_decay=*/0.1, /*momentum=*/0.9,
                      /*lr=*/0.05, /*dampening=*/0, /*nesterov=*/false, /*maximize=*/false,
                      /*is_first_step=*/false);
    }

    // Each row is a tensor of the table.
    const int64_t chunks = DivideUp(columns_, OptimizerPass::kChunk);
    std::vector<OptimizerPass::Tensor> table;
    for (int64_t row = 0; row < rows_; ++row) {
      table.push_back({row * chunks, columns_, 0.05f, 0.1f, Data(gradient[row]),
                       Data(found[0][row]), Data(found[1][row]),
                       adam ? Data(found[2][row]) : nullptr});
    }
    std::vector<float> faults(2 * rows_);
    RunPass(OptimizerPass{table.data(), static_cast<int32_t>(rows_), rows_ * chunks, 0.9f, 0.99f,
                          1 - 0.9f * 0.9f, 1 - 0.99f * 0.99f, 1e-3f, faults.data()});
    for (size_t i = 0; i < found.size(); ++i) {
      EXPECT_TRUE(found[i].allclose(expected[i], 1e-5, 1e-5)) << "tensor " << i << ", " << adam;
    }
    EXPECT_THAT(faults, Each(0.0f));
  }
}

TEST_P(KernelsTest, MinMax) {
  const at::Tensor values = Random(sizes_, 1 << 24);
  for (const int64_t rows : {rows_, int64_t{1}}) {
    const at::Tensor extremes = values.new_full({rows, 2}, NAN);
    RunPass(
        MinMaxPass{rows, count_ / rows, Data(values), reinterpret_cast<Extremes*>(Data(extremes))});
    const auto [lows, highs] = values.view({rows, -1}).aminmax(1);
    EXPECT_TRUE(extremes.select(1, 0).equal(lows.clamp_max(0)));
    EXPECT_TRUE(extremes.select(1, 1).equal(highs.clamp_min(0)));
  }
}

TEST_P(KernelsTest, HistogramAddsEachBatch) {
  // Some on the bins' edges, some within the bins next to 0, and zeros.
  const at::Tensor batches[] = {Reals(), Random(sizes_, 3).div(1000)};
  Histogram histogram;
  for (const at::Tensor& batch : batches) histogram.Add(sim::SpanOf<float>(batch), {-19, 19});
  std::vector<uint64_t> expected(histogram.counts().begin(), histogram.counts().end());
  expected.push_back(histogram.zeros());

  const Extremes extremes{-19, 19};
  std::vector<uint64_t> counts(kHistogramBins + 1);
  for (const at::Tensor& batch : batches) {
    RunPass(HistogramPass{count_, Data(batch), &extremes, counts.data()});
  }
  EXPECT_EQ(counts, expected);
}

// The CPU's passes take no empty tensors.
std::vector<Shape> FilledShapes() {
  std::vector<Shape> shapes(std::begin(kHardShapes), std::end(kHardShapes));
  std::erase_if(shapes, [](Shape shape) { return shape.count() == 0; });
  shapes.push_back(kCappedShape);
  return shapes;
}

INSTANTIATE_TEST_SUITE_P(Shapes, KernelsTest, ::testing::ValuesIn(FilledShapes()),
                         [](const ::testing::TestParamInfo<Shape>& test) {
                           return std::to_string(test.param.rows) + "x" +
                                  std::to_string(test.param.columns);
                         });

TEST(EmptyTensorTest, ReductionsGiveZeros) {
  const GradientRule lsq{Mask::kMargin, 0.5f, 0};
  const std::vector<AffineParams> grids(3);
  std::vector<float> sums(9, NAN);
  RunPass(ActivationGradientPass<float, float>{.channels = 3,
                                               .grid = kGrid,
                                               .rule = lsq,
                                               .sharing = 0,
                                               .bias_gradient = &sums[0],
                                               .log_scale_gradient = &sums[3]});
  RunPass(ActivationGradientPass<float, float>{
      .rows = 3, .channels = 0, .grid = kGrid, .rule = lsq, .log_scale_gradient = &sums[4]});
  RunPass(WeightGradientPass<float>{
      .rows = 3, .grids = grids.data(), .rule = lsq, .log_scale_gradient = &sums[5]});
  RunPass(WeightGradientPass<float>{
      .depth = 3, .rule = lsq, .one_scale = true, .log_scale_gradient = &sums[8]});
  EXPECT_THAT(sums, Each(0.0f));

  std::vector<Extremes> extremes(2, {NAN, NAN});
  RunPass(MinMaxPass{.rows = 2, .extremes = extremes.data()});
  EXPECT_THAT(extremes, Each(FieldsAre(0.0f, 0.0f)));
}

TEST(Bfloat16Test, RoundsAsLibTorchDoes) {
  // With each kind of lower half: 0, just under a tie, a tie, just over it, and the largest.
  for (uint32_t upper = 0; upper <= UINT16_MAX; ++upper) {
    for (const uint32_t lower : {0U, 0x7fffU, 0x8000U, 0x8001U, 0xffffU}) {
      const auto x = std::bit_cast<float>(upper << 16 | lower);
      ASSERT_EQ(Bfloat16(x).bits, at::BFloat16(x).x) << x;
    }
  }
}

TEST(DivisorTest, DividesExactlyNextToEachMultiple) {
  for (const int32_t divisor : {1, 2, 3, 7, 56, 641, 65537, (1 << 30) + 1, INT32_MAX}) {
    const int32_t last = INT32_MAX / divisor * divisor;
    for (const int32_t number : {0, divisor - 1, divisor, last - 1, last, INT32_MAX}) {
      EXPECT_EQ(Divisor(divisor).Quotient(number), number / divisor) << number << " / " << divisor;
    }
  }
}

TEST(BadValuesTest, MinMaxShowsThem) {
  const float values[] = {1, NAN, -2, 3, -INFINITY, 2};
  Extremes extremes[2];
  RunPass(MinMaxPass{2, 3, values, extremes});
  EXPECT_THAT(extremes[0], FieldsAre(-2.0f, INFINITY));
  EXPECT_THAT(extremes[1], FieldsAre(-INFINITY, 3.0f));
}

TEST(BadValuesTest, TheHistogramKeepsThemInItsBins) {
  const float values[] = {NAN, -INFINITY, -4097, 4096, INFINITY};
  // Makes bins of width 1.
  const Extremes extremes{0, 3000};
  std::vector<uint64_t> counts(kHistogramBins + 1);
  RunPass(HistogramPass{5, values, &extremes, counts.data()});
  EXPECT_EQ(counts[0], 3);
  EXPECT_EQ(counts[kHistogramBins - 1], 2);
}

}  // namespace
}  // namespace tare::cuda
