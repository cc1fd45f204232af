#include "sdk/runtime/kernels/avx2_conv/conv.h"

#include <cpuinfo.h>
#include <gtest/gtest.h>
#include <pthreadpool.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "sdk/arith/requantize.h"
#include "sdk/arith/window.h"

namespace tare::avx2_conv {
namespace {

constexpr WindowAxis kThreeTaps{.size = 3};

struct Problem {
  ConvSpec Spec() const {
    return {window, inputs, outputs, weights, bias, multipliers, zero_point, output};
  }
  size_t Taps() const { return inputs * window.height.size * window.width.size; }

  Window2d window{kThreeTaps, kThreeTaps};
  size_t inputs = 32;
  size_t outputs = 32;
  int batch = 1;
  int height = 6;
  int width = 6;
  int32_t zero_point = 0;
  AffineParams output;
  std::vector<int8_t> image;
  std::vector<int8_t> weights;
  std::vector<int32_t> bias;
  std::vector<float> multipliers;
};

int32_t NaiveSum(const Problem& p, int image, int y, int x, size_t channel) {
  int32_t sum = p.bias.empty() ? 0 : p.bias[channel];
  const int8_t* weight = &p.weights[channel * p.Taps()];
  for (int i = 0; i < p.window.height.size; ++i) {
    for (int j = 0; j < p.window.width.size; ++j, weight += p.inputs) {
      const int row = y * p.window.height.stride - p.window.height.pad_before + i;
      const int column = x * p.window.width.stride - p.window.width.pad_before + j;
      if (row < 0 || row >= p.height || column < 0 || column >= p.width) continue;
      const int8_t* pixel = &p.image[((image * p.height + row) * p.width + column) * p.inputs];
      for (size_t c = 0; c < p.inputs; ++c) sum += (pixel[c] - p.zero_point) * weight[c];
    }
  }
  return sum;
}

std::vector<int8_t> NaiveConv(const Problem& p) {
  std::vector<int8_t> codes;
  for (int image = 0; image < p.batch; ++image) {
    for (int y = 0; y < p.window.height.OutputSize(p.height); ++y) {
      for (int x = 0; x < p.window.width.OutputSize(p.width); ++x) {
        for (size_t channel = 0; channel < p.outputs; ++channel) {
          const int32_t sum = NaiveSum(p, image, y, x, channel);
          codes.push_back(static_cast<int8_t>(Requantize(sum, p.multipliers[channel], p.output)));
        }
      }
    }
  }
  return codes;
}

class ConvTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!cpuinfo_initialize() || !cpuinfo_has_x86_avx2()) GTEST_SKIP() << "needs AVX2";
  }

  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

  std::vector<int8_t> Codes(size_t count, int low, int high, bool only_ends) {
    std::vector<int8_t> codes(count);
    for (int8_t& code : codes) {
      code =
          static_cast<int8_t>(only_ends ? low + Between(0, 1) * (high - low) : Between(low, high));
    }
    return codes;
  }

  WindowAxis RandomAxis(int size, int stride) {
    return {
        .size = size, .stride = stride, .pad_before = Between(0, 4), .pad_after = Between(0, 4)};
  }

  // The multipliers spread the outputs over the grid, and saturate some.
  void Fill(Problem& p, bool only_ends = false) {
    p.zero_point = only_ends ? Between(0, 1) * 255 - 128 : Between(-128, 127);
    p.output = {
        .zero_point = Between(-128, 127), .min = Between(-128, -100), .max = Between(100, 127)};
    p.image = Codes(p.inputs * p.batch * p.height * p.width, -128, 127, only_ends);
    p.weights = Codes(p.outputs * p.Taps(), -127, 127, only_ends);
    for (size_t channel = 0; channel < p.outputs; ++channel) {
      p.bias.push_back(Between(-20000, 20000));
      p.multipliers.push_back(static_cast<float>(Between(100, 999)) * 1e-5f /
                              std::sqrt(static_cast<float>(p.Taps())));
    }
  }

  void ExpectMatchesNaive(const Problem& p) {
    const std::unique_ptr<Conv> conv = Conv::Create(p.Spec());
    ASSERT_NE(conv, nullptr);
    std::vector<int8_t> input(p.image.size() + 16, 99);
    std::ranges::copy(p.image, input.begin());
    constexpr int8_t kUntouched = 0x55;
    std::vector<int8_t> want = NaiveConv(p);
    want.resize(want.size() + 64, kUntouched);

    struct alignas(64) CacheLine {
      uint64_t words[8] = {1, 2, 3, 4, 5, 6, 7, ~uint64_t{0}};
      bool operator==(const CacheLine&) const = default;
    };
    for (pthreadpool_t pool : {pthreadpool_t{}, pool_.get()}) {
      const size_t threads = pthreadpool_get_threads_count(pool);
      const size_t bytes = conv->ScratchBytes(p.batch, p.height, p.width, threads);
      std::vector<CacheLine> scratch(bytes / sizeof(CacheLine) + 1);
      std::vector<int8_t> got(want.size(), kUntouched);
      conv->Run(input.data(), p.batch, p.height, p.width, got.data(),
                reinterpret_cast<std::byte*>(scratch.data()), pool);
      ASSERT_EQ(got, want) << threads << " threads";
      ASSERT_TRUE(scratch.back() == CacheLine{}) << "wrote past the scratch";
    }
  }

  // Half of the windows are 3x3 of stride 1. Some images are too small for theirs.
  Problem RandomShape(int trial) {
    const auto axis = [&] {
      return trial % 2 == 0 ? RandomAxis(3, 1) : RandomAxis(Between(1, 7), Between(1, 3));
    };
    return {.window = {axis(), axis()},
            .inputs = static_cast<size_t>(Between(1, 50)),
            .outputs = static_cast<size_t>(Between(9, 70)),
            .batch = Between(1, 3),
            .height = Between(1, 15),
            .width = Between(1, 15)};
  }

 private:
  std::mt19937 random_{1};
  std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool_{pthreadpool_create(3),
                                                                     pthreadpool_destroy};
};

TEST_F(ConvTest, MatchesNaiveOnRandomShapes) {
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(trial);
    Fill(p);
    ASSERT_NO_FATAL_FAILURE(ExpectMatchesNaive(p));
  }
}

TEST_F(ConvTest, MatchesNaiveOnSaturatedData) {
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(trial);
    Fill(p, /*only_ends=*/true);
    ASSERT_NO_FATAL_FAILURE(ExpectMatchesNaive(p));
  }
}

// Sums are small and halved or quartered, so many tie and an error of one shows.
TEST_F(ConvTest, RoundsTiesToEvenWithoutBias) {
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(trial);
    p.output.zero_point = 3;
    p.image = Codes(p.inputs * p.batch * p.height * p.width, -3, 3, false);
    p.weights = Codes(p.outputs * p.Taps(), -2, 2, false);
    p.multipliers.assign(p.outputs, trial % 4 < 2 ? 0.5f : 0.25f);
    ASSERT_NO_FATAL_FAILURE(ExpectMatchesNaive(p));
  }
}

TEST_F(ConvTest, MatchesNaiveOnAColorImage) {
  const WindowAxis axis{.size = 7, .stride = 2, .pad_before = 3, .pad_after = 3};
  Problem p{.window = {axis, axis}, .inputs = 3, .height = 37, .width = 40};
  Fill(p);
  ExpectMatchesNaive(p);
}

// 4 * 255 * 127 * 9 * channels passes 2^31 between 1842 and 1844 channels. Beyond
// that, Winograd's method would wrap around and must be refused.
TEST_F(ConvTest, IsExactOnBothSidesOfWinogradsOverflow) {
  for (const int channels : {1842, 1844}) {
    for (const int zero_point : {-128, 127}) {
      SCOPED_TRACE(testing::Message() << channels << " channels, zero point " << zero_point);
      Problem p{.inputs = static_cast<size_t>(channels), .zero_point = zero_point};
      const int code = -1 - zero_point;
      p.image.assign(p.inputs * p.height * p.width, static_cast<int8_t>(code));
      p.multipliers.assign(p.outputs, 1.0f);
      // Only the last channel is at risk. Its bias leaves 7, so that every bit counts.
      p.weights.assign((p.outputs - 1) * p.Taps(), 0);
      p.weights.resize(p.outputs * p.Taps(), -127);
      p.bias.assign(p.outputs, 0);
      p.bias.back() = 7 + (code - zero_point) * 127 * 9 * channels;
      ASSERT_EQ(NaiveConv(p).back(), 7);
      ExpectMatchesNaive(p);
    }
  }
}

TEST_F(ConvTest, DeclinesHalfAPanelOfChannels) {
  Problem p{.outputs = 8};
  Fill(p);
  EXPECT_EQ(Conv::Create(p.Spec()), nullptr);
}

TEST_F(ConvTest, DeclinesDilation) {
  Problem p;
  Fill(p);
  p.window = {{.size = 3, .dilation = 2}, kThreeTaps};
  EXPECT_EQ(Conv::Create(p.Spec()), nullptr);
  p.window = {kThreeTaps, {.size = 3, .dilation = 2}};
  EXPECT_EQ(Conv::Create(p.Spec()), nullptr);
}

}  // namespace
}  // namespace tare::avx2_conv
