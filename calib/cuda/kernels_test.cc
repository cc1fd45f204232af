// The emulated kernels against the CPU's own passes.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/zeros.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "calib/cuda/check/cases.h"
#include "calib/cuda/emulate.h"
#include "calib/observers/histogram.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/rounding.h"
#include "calib/sim/tensors.h"

namespace tare::cuda {
namespace {

using ::testing::Each;
using ::testing::FieldsAre;
using Mask = GradientRule::Mask;

constexpr AffineParams kGrid{0.125f, -3, -100, 90};
constexpr Bounds kBounds{-20, 6};

void RunPass(const Pass& pass) {
  std::vector<float> scratch(ScratchSize(pass), NAN);
  Emulate(pass, scratch.data(), Order::kAscending);
}

template <typename T = float>
T* Data(const at::Tensor& tensor) {
  return tensor.mutable_data_ptr<T>();
}

// Filled with what no grid here holds.
template <typename T = float>
at::Tensor Blank(at::IntArrayRef sizes) {
  return at::full(sizes, 127, at::TensorOptions().dtype<T>());
}

// The CPU adds in another order, which rounds differently.
void ExpectSameSums(const at::Tensor& found, const at::Tensor& expected) {
  const double tolerance = 1e-4 * expected.abs().max().item<double>();
  EXPECT_LE(found.sub(expected).abs().max().item<double>(), tolerance);
}

struct Method {
  std::string name;
  Settings settings;
  GridKind kind;
  GradientRule rule;

  std::unique_ptr<Quantizer> Make() const {
    return *Registry().MakeQuantizer(Target::kActivations, name, {kind}, settings);
  }
};

const Method kMethods[] = {
    {"lsq", {}, GridKind::kUniform, {Mask::kMargin, 0.5f, 0, 255}},
    {"lsq", {{"margin", 0}}, GridKind::kSymmetric, {Mask::kMargin, 0, 0}},
    {"tqt", {}, GridKind::kPowerOfTwo, {Mask::kMargin, 0.5f}},
    {"ste", {}, GridKind::kUniform, {Mask::kRounded}},
    {"ste", {{"masked", 0}}, GridKind::kUniform, {}},
};

class KernelsTest : public ::testing::TestWithParam<Shape> {
 protected:
  // Whole numbers from -most up to but without most.
  at::Tensor Random(at::IntArrayRef shape, int64_t most) {
    return at::randint(-most, most, shape, generator_, at::kFloat);
  }
  // Every fourth lies halfway between two codes, and some lie beyond the grids.
  at::Tensor Reals() { return Random(sizes_, 600).div(32); }
  at::Tensor Gradients() { return Random(sizes_, 1000).div(999); }

  std::vector<AffineParams> RowGrids() const {
    std::vector<AffineParams> grids;
    for (int64_t row = 0; row < rows_; ++row) {
      grids.push_back(row % 2 == 0 ? kGrid : AffineParams{1.1f + row % 7, 0, -8, 7});
    }
    return grids;
  }
  std::vector<float> Multipliers() const {
    std::vector<float> multipliers;
    for (int64_t c = 0; c < columns_; ++c) multipliers.push_back(1.0f / (64 + c % 101));
    return multipliers;
  }
  // One is enough where only the layout is new.
  std::span<const Method> Methods() const {
    return std::span(kMethods).first(count_ == kCappedShape.count() ? 1 : std::size(kMethods));
  }

  template <typename Sum>
  void ExpectRequantizes(const at::Tensor& sums) {
    const at::Tensor bias = Random({columns_}, 3000).to(at::kInt);
    const std::vector<float> multipliers = Multipliers();
    const auto emulated = [&]<typename Out>(Out /*type*/) {
      at::Tensor codes = Blank<Out>(sizes_);
      RunPass(RequantizePass<Sum, Out>{rows_, columns_, Data<Sum>(sums), Data<int32_t>(bias),
                                       multipliers.data(), &kGrid, kBounds, Data<Out>(codes)});
      return codes;
    };
    const auto offsets = sim::SpanOf<int32_t>(bias);
    const AffineParams grid = Bounded(kGrid, kBounds);
    EXPECT_TRUE(
        emulated(int8_t{}).equal(sim::RequantizeChannels(sums, offsets, multipliers, grid)));
    EXPECT_TRUE(emulated(float{}).equal(sim::RequantizeCentered(sums, offsets, multipliers, grid)));
  }

  const int64_t rows_ = GetParam().rows;
  const int64_t columns_ = GetParam().columns;
  const int64_t count_ = GetParam().count();
  const std::vector<int64_t> sizes_{rows_, columns_};
  at::Generator generator_ = at::detail::createCPUGenerator(1);
};

TEST_P(KernelsTest, Quantize) {
  const at::Tensor real = Reals();
  const at::Tensor codes = Blank<int8_t>(sizes_);
  RunPass(QuantizePass<int8_t>{1, count_, Data(real), &kGrid, Data<int8_t>(codes)});
  EXPECT_TRUE(codes.equal(sim::Quantize(real, kGrid)));

  const std::vector<AffineParams> grids = RowGrids();
  const at::Tensor centered = Blank(sizes_);
  RunPass(QuantizePass<float>{rows_, columns_, Data(real), grids.data(), Data(centered)});
  EXPECT_TRUE(centered.equal(sim::QuantizeCentered(real, grids)));
}

TEST_P(KernelsTest, Requantize) {
  const at::Tensor sums = Random(sizes_, 20000);
  ExpectRequantizes<float>(sums);
  ExpectRequantizes<int32_t>(sums.to(at::kInt));
}

TEST_P(KernelsTest, LookUp) {
  const at::Tensor codes = Random(sizes_, 128).to(at::kChar);
  const auto expect_same = [&]<typename Out>(Out /*type*/) {
    const at::Tensor results = Blank<Out>(sizes_);
    const at::Tensor table = Random({256}, 127).to(results.dtype());
    RunPass(LookUpPass<Out>{count_, Data<int8_t>(codes), Data<Out>(table), Data<Out>(results)});
    EXPECT_TRUE(results.equal(sim::LookUp(codes, table)));
  };
  expect_same(int8_t{});
  expect_same(float{});
}

TEST_P(KernelsTest, QuantizeBackward) {
  for (const Method& method : Methods()) {
    SCOPED_TRACE(method.name);
    const at::Tensor x = Reals().requires_grad_();
    const at::Tensor log_scale = at::zeros({1}).requires_grad_();
    const at::Tensor gradient = Gradients();
    const auto quantizer = method.Make();
    sim::RoundActivations(x, kGrid, {quantizer.get(), log_scale}).backward(gradient);

    const at::Tensor x_gradient = Blank(sizes_);
    const at::Tensor scale_gradient = Blank({1});
    RunPass(ActivationGradientPass{.rows = count_,
                                   .x = Data(x),
                                   .gradient = Data(gradient),
                                   .grid = &kGrid,
                                   .rule = method.rule,
                                   .sharing = columns_,
                                   .x_gradient = Data(x_gradient),
                                   .log_scale_gradient = Data(scale_gradient)});
    EXPECT_TRUE(x_gradient.equal(x.grad()));
    ExpectSameSums(scale_gradient, log_scale.grad());
  }
}

TEST_P(KernelsTest, RequantizeBackward) {
  const at::Tensor offsets = Random({columns_}, 3000);
  const at::Tensor bias_codes = offsets.to(at::kInt);
  for (const Method& method : Methods()) {
    SCOPED_TRACE(method.name);
    const sim::Unrounded source{Random(sizes_, 20000).requires_grad_(),
                                Multipliers(),
                                {Data(offsets), Data(offsets) + columns_},
                                at::zeros({columns_}).requires_grad_(),
                                kBounds};
    const at::Tensor log_scale = at::zeros({1}).requires_grad_();
    const at::Tensor gradient = Gradients();
    const auto quantizer = method.Make();
    sim::AsRounded(at::zeros(sizes_), source, kGrid, {quantizer.get(), log_scale})
        .backward(gradient);

    const at::Tensor x_gradient = Blank(sizes_);
    const at::Tensor bias_gradient = Blank({columns_});
    const at::Tensor scale_gradient = Blank({1});
    RunPass(ActivationGradientPass{rows_, columns_, Data(source.x), Data(gradient),
                                   Data<int32_t>(bias_codes), source.multipliers.data(), &kGrid,
                                   kBounds, method.rule, columns_, Data(x_gradient),
                                   Data(bias_gradient), Data(scale_gradient)});
    EXPECT_TRUE(x_gradient.equal(source.x.grad()));
    ExpectSameSums(bias_gradient, source.bias.grad());
    ExpectSameSums(scale_gradient, log_scale.grad());
  }
}

TEST_P(KernelsTest, WeightsBackward) {
  const std::vector<AffineParams> grids = RowGrids();
  for (const Method& method : Methods()) {
    for (const int64_t scales : {rows_, int64_t{1}}) {
      SCOPED_TRACE(method.name + " with scales: " + std::to_string(scales));
      const at::Tensor weights = Reals().requires_grad_();
      const at::Tensor log_scale = at::zeros({scales}).requires_grad_();
      const at::Tensor gradient = Gradients();
      const auto quantizer = method.Make();
      sim::RoundWeights(weights, grids, {quantizer.get(), log_scale}).backward(gradient);

      const at::Tensor weight_gradient = Blank(sizes_);
      const at::Tensor scale_gradient = Blank({scales});
      RunPass(WeightGradientPass{rows_, columns_, Data(weights), Data(gradient), grids.data(),
                                 method.rule, scales == 1, Data(weight_gradient),
                                 Data(scale_gradient)});
      EXPECT_TRUE(weight_gradient.equal(weights.grad()));
      ExpectSameSums(scale_gradient, log_scale.grad());
    }
  }
}

TEST_P(KernelsTest, MinMax) {
  const at::Tensor values = Random(sizes_, 1 << 24);
  for (const int64_t rows : {rows_, int64_t{1}}) {
    const at::Tensor extremes = Blank({rows, 2});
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

  const auto bin_width = static_cast<float>(histogram.bin_width());
  std::vector<uint64_t> counts(HistogramPass::kBins + 1);
  for (const at::Tensor& batch : batches) {
    RunPass(HistogramPass{count_, Data(batch), &bin_width, counts.data()});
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
  RunPass(ActivationGradientPass{.channels = 3,
                                 .grid = &kGrid,
                                 .rule = lsq,
                                 .sharing = 0,
                                 .bias_gradient = &sums[0],
                                 .log_scale_gradient = &sums[3]});
  RunPass(ActivationGradientPass{
      .rows = 3, .channels = 0, .grid = &kGrid, .rule = lsq, .log_scale_gradient = &sums[4]});
  RunPass(WeightGradientPass{
      .rows = 3, .grids = grids.data(), .rule = lsq, .log_scale_gradient = &sums[5]});
  RunPass(WeightGradientPass{
      .depth = 3, .rule = lsq, .one_scale = true, .log_scale_gradient = &sums[8]});
  EXPECT_THAT(sums, Each(0.0f));

  std::vector<Extremes> extremes(2, {NAN, NAN});
  RunPass(MinMaxPass{.rows = 2, .extremes = extremes.data()});
  EXPECT_THAT(extremes, Each(FieldsAre(0.0f, 0.0f)));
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
  const float bin_width = 1;
  std::vector<uint64_t> counts(HistogramPass::kBins + 1);
  RunPass(HistogramPass{5, values, &bin_width, counts.data()});
  EXPECT_EQ(counts[0], 3);
  EXPECT_EQ(counts[HistogramPass::kBins - 1], 2);
}

}  // namespace
}  // namespace tare::cuda
