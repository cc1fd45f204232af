#include "calib/sim/ops/exact_sums.h"

#include <ATen/Context.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randint.h>
#include <gtest/gtest.h>

#include <random>
#include <utility>
#include <vector>

#include "calib/sim/ops/sum_gradients.h"
#include "calib/sim/ops/sums.h"

namespace tare::sim {
namespace {

// Every layer here is large enough for ByteSums, on a CPU where that is exact.
void ExpectExact(const Conv& op, const at::Tensor& codes, const AffineParams& input,
                 const at::Tensor& weights, int32_t weight_reach) {
  const at::Tensor x = codes.to(at::kFloat).sub(input.zero_point);
  const at::Tensor wanted =
      WeightedSums(op, x.to(at::kDouble), weights.to(at::kDouble)).to(at::kInt);
  const auto whole = [&](const OffsetSums& sums) {
    return sums.values.to(at::kInt).add(sums.Offset(wanted.new_zeros({weights.size(0)})));
  };
  const std::vector<AffineParams> grids(weights.size(0),
                                        {.min = -weight_reach, .max = weight_reach});
  const ExactSums sums(op, grids);
  EXPECT_TRUE(whole(sums.With(weights, input)(codes)).equal(wanted));
  Signal signal = Signal::OfCodes(codes, input);
  EXPECT_TRUE(whole(sums.ForTraining(signal, weights.to(at::kFloat)).exact).equal(wanted));
}

TEST(ExactSumsTest, LargeConvolutionsMatchFloat64) {
  at::manual_seed(0);
  std::mt19937 random(0);
  const auto between = [&](int32_t low, int32_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 24; ++trial) {
    SCOPED_TRACE(trial);
    const auto axis = [&] {
      return WindowAxis{.size = between(2, 5),
                        .stride = between(1, 2),
                        .pad_before = between(0, 3),
                        .pad_after = between(0, 3)};
    };
    const bool depthwise = trial % 4 == 0;
    const int32_t outputs = between(33, 70);
    const int32_t inputs = depthwise ? outputs : between(3, 40);
    Conv op;
    op.window = {axis(), axis()};
    op.groups = depthwise ? outputs : 1;
    const at::Tensor shape =
        at::full({outputs, op.window.height.size, op.window.width.size, inputs / op.groups}, 0);
    const int64_t width = between(9, 40);
    const int64_t height = (int64_t{1} << 23) / shape.numel() * op.window.height.stride *
                               op.window.width.stride / (2 * width) +
                           9;

    AffineParams input = trial % 3 == 0 ? AffineParams{.min = -8, .max = 7} : AffineParams{};
    input.zero_point = between(input.min, input.max);
    const int32_t reach = trial % 3 == 1 ? 7 : 127;
    // Only the ends of both grids, where a kernel would saturate.
    const auto ends = [](at::IntArrayRef sizes, int32_t low, int32_t high) {
      return at::randint(2, sizes).mul(high - low).add(low).to(at::kChar);
    };
    ExpectExact(op, ends({2, 1, height, width, inputs}, input.min, input.max), input,
                ends(shape.sizes(), -reach, reach), reach);
  }
}

// 255 * 127 * 9 * 65 is odd, and past 2^24.
TEST(ExactSumsTest, KeepsTheLastBitOfSumsThatFloat32CannotHold) {
  Conv op;
  op.window = {{.size = 3}, {.size = 3}};
  ExpectExact(op, at::full({1, 1, 20, 20, 65}, 127, at::kChar), {.zero_point = -128},
              at::full({32, 3, 3, 65}, 127, at::kChar), 127);
}

TEST(ExactSumsTest, HasTheGradientsOfAFloatConvolution) {
  at::manual_seed(0);
  const AffineParams input{.zero_point = 5};
  const WindowAxis same{.size = 3, .pad_before = 1, .pad_after = 1};
  const struct {
    const char* why;
    Window2d window;
  } cases[] = {
      {"LibTorch pads", {same, same}},
      {"uneven padding", {{.size = 3, .stride = 2, .pad_after = 1}, {.size = 3, .pad_before = 2}}},
      {"one column leaves some unread", {same, {.size = 3, .stride = 40, .pad_before = 1}}},
  };
  for (const auto& [why, window] : cases) {
    SCOPED_TRACE(why);
    Conv op;
    op.window = window;
    const at::Tensor x = at::randint(-9, 9, {2, 1, 32, 32, 24}, at::kFloat).requires_grad_();
    const at::Tensor weights = at::randint(-8, 8, {32, 3, 3, 24}, at::kFloat).requires_grad_();
    const at::Tensor sums = WeightedSums(op, x, weights);
    const at::Tensor slopes = at::randint(-2, 3, sums.sizes(), at::kFloat);
    sums.backward(slopes);
    const at::Tensor of_x = std::exchange(x.mutable_grad(), {});
    const at::Tensor of_weights = std::exchange(weights.mutable_grad(), {});
    ASSERT_TRUE(of_x.any().item<bool>() && of_weights.any().item<bool>());

    Signal signal = Signal::OfCentered(x, input);
    AsWeightedSums(op, sums.detach().clone(), signal, weights).backward(slopes);
    // All are whole numbers, so only a last rounding to bfloat16 can tell them apart.
    EXPECT_TRUE(x.grad().allclose(of_x, /*rtol=*/0x1p-8, /*atol=*/0));
    EXPECT_TRUE(weights.grad().allclose(of_weights, /*rtol=*/0x1p-8, /*atol=*/0));
  }
}

}  // namespace
}  // namespace tare::sim
