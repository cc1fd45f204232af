#include "sdk/runtime/kernels/x86/conv.h"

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

namespace tare::x86 {
namespace {

constexpr WindowAxis kThreeTaps{.size = 3};

struct Problem {
  ConvSpec Spec() const {
    return {window, is_depthwise, inputs, outputs, weights, bias, multipliers, zero_point, output};
  }
  size_t GroupInputs() const { return is_depthwise ? 1 : inputs; }
  size_t Taps() const { return GroupInputs() * window.height.size * window.width.size; }

  Window2d window{kThreeTaps, kThreeTaps};
  bool is_depthwise = false;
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
    for (int j = 0; j < p.window.width.size; ++j, weight += p.GroupInputs()) {
      const int row = y * p.window.height.stride - p.window.height.pad_before + i;
      const int column = x * p.window.width.stride - p.window.width.pad_before + j;
      if (row < 0 || row >= p.height || column < 0 || column >= p.width) continue;
      const int8_t* pixel = &p.image[((image * p.height + row) * p.width + column) * p.inputs];
      if (p.is_depthwise) pixel += channel;
      for (size_t c = 0; c < p.GroupInputs(); ++c) sum += (pixel[c] - p.zero_point) * weight[c];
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

class ConvTest : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    const bool is_avx2 = GetParam() == InstructionSet::kAvx2;
    if (!(is_avx2 ? __builtin_cpu_supports("avx2") : __builtin_cpu_supports("avx512vnni"))) {
      GTEST_SKIP() << "this CPU lacks the instructions";
    }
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

  template <typename Output>
  void ExpectOutput(const Problem& p, const ConvSpec& spec, std::vector<Output> want,
                    const RowGrid* grids = nullptr,
                    const runtime::Activation* activation = nullptr) {
    const Conv conv = Conv::Create(spec, GetParam()).value();
    const Shape shape{static_cast<size_t>(p.batch), static_cast<size_t>(p.height),
                      static_cast<size_t>(p.width)};
    std::vector<int8_t> input(p.image.size() + 16, 99);
    std::ranges::copy(p.image, input.begin());
    constexpr Output kUntouched = 0x55;
    want.resize(want.size() + 64, kUntouched);

    struct alignas(64) CacheLine {
      uint64_t words[8] = {1, 2, 3, 4, 5, 6, 7, ~uint64_t{0}};
      bool operator==(const CacheLine&) const = default;
    };
    for (pthreadpool_t pool : {pthreadpool_t{}, pool_.get()}) {
      const size_t threads = pthreadpool_get_threads_count(pool);
      Job job = conv.Plan(shape, threads);
      std::vector<CacheLine> scratch(job.scratch_bytes() / sizeof(CacheLine) + 1);
      std::vector<Output> got(want.size(), kUntouched);
      job.Run(input.data(), grids, got.data(), reinterpret_cast<std::byte*>(scratch.data()), pool,
              activation);
      ASSERT_EQ(got, want) << threads << " threads";
      ASSERT_TRUE(scratch.back() == CacheLine{}) << "wrote past the scratch";
    }
  }

  void ExpectMatchesNaive(const Problem& p) { ExpectOutput(p, p.Spec(), NaiveConv(p)); }

  // Some images are too small for their window.
  Problem RandomShape(int trial) {
    const auto axis = [&] {
      if (trial % 3 == 0) return RandomAxis(3, 1);
      return trial % 9 == 1 ? WindowAxis{} : RandomAxis(Between(1, 9), Between(1, 4));
    };
    Problem p{.window = {axis(), axis()},
              .is_depthwise = trial % 4 >= 2,
              .inputs = static_cast<size_t>(Between(1, 50)),
              .outputs = static_cast<size_t>(Between(1, trial % 5 == 0 ? 16 : 140)),
              .batch = Between(1, 3),
              .height = Between(1, 15),
              .width = Between(1, 15)};
    if (p.is_depthwise) p.inputs = p.outputs;
    return p;
  }

 private:
  std::mt19937 random_{1};
  std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> pool_{pthreadpool_create(3),
                                                                     pthreadpool_destroy};
};

TEST_P(ConvTest, MatchesNaiveOnRandomShapes) {
  for (int trial = 0; trial < 400; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(trial);
    Fill(p);
    ASSERT_NO_FATAL_FAILURE(ExpectMatchesNaive(p));
  }
}

// Never adds 0, so a value shows it if it is missed, taken twice, or taken for another.
struct AddPosition : runtime::Activation {
  void Apply(void* output, size_t first, size_t count) const override {
    auto* tensor = static_cast<int8_t*>(output);
    for (size_t i = first; i < first + count; ++i) {
      tensor[i] = static_cast<int8_t>(tensor[i] + 1 + i % 251);
    }
  }
};

TEST_P(ConvTest, AppliesAnActivationOnceToEachValue) {
  const AddPosition activation;
  // The threads share the first one's channels, and the second one's rows.
  std::vector<Problem> problems = {{.inputs = 128, .outputs = 200},
                                   {.batch = 2, .height = 37, .width = 41}};
  for (int trial = 0; trial < 100; ++trial) problems.push_back(RandomShape(trial));
  for (Problem& p : problems) {
    SCOPED_TRACE(&p - problems.data());
    Fill(p);
    std::vector<int8_t> want = NaiveConv(p);
    activation.Apply(want.data(), 0, want.size());
    ASSERT_NO_FATAL_FAILURE(ExpectOutput(p, p.Spec(), want, /*grids=*/nullptr, &activation));
  }
}

TEST_P(ConvTest, MatchesNaiveOnSaturatedData) {
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(trial);
    Fill(p, /*only_ends=*/true);
    ASSERT_NO_FATAL_FAILURE(ExpectMatchesNaive(p));
  }
}

// Sums are small and halved or quartered, so many tie and an error of one shows.
TEST_P(ConvTest, RoundsTiesToEvenWithoutBias) {
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(trial);
    p.output.zero_point = 3;
    p.image = Codes(p.inputs * p.batch * p.height * p.width, -3, 3, false);
    p.weights = Codes(p.outputs * p.Taps(), -2, 2, false);
    p.multipliers.assign(p.outputs, trial % 2 == 0 ? 0.5f : 0.25f);
    ASSERT_NO_FATAL_FAILURE(ExpectMatchesNaive(p));
  }
}

TEST_P(ConvTest, MatchesNaiveOnAColorImage) {
  const WindowAxis axis{.size = 7, .stride = 2, .pad_before = 3, .pad_after = 3};
  Problem p{.window = {axis, axis}, .inputs = 3, .height = 37, .width = 40};
  Fill(p);
  ExpectMatchesNaive(p);
}

// 4 * 255 * 127 * 9 * channels passes 2^31 between 1842 and 1844 channels. Beyond
// that, Winograd's method would wrap around and must be refused.
TEST_P(ConvTest, IsExactOnBothSidesOfWinogradsOverflow) {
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

TEST_P(ConvTest, CutsLargeImagesIntoBlocksThatCrossFromOneToTheNext) {
  for (const bool is_depthwise : {false, true}) {
    for (const WindowAxis& axis : {WindowAxis{}, RandomAxis(3, 1), RandomAxis(5, 2)}) {
      Problem p{{axis, axis}, is_depthwise, 72, 72, /*batch=*/3, /*height=*/23, /*width=*/19};
      Fill(p);
      ExpectMatchesNaive(p);
    }
  }
}

TEST_P(ConvTest, SaturatesAtTheLargestScaledSums) {
  Problem p{.window = {}, .inputs = 1, .outputs = 2, .height = 1, .width = 1};
  p.image = {0};
  p.weights = {1, 1};
  p.bias = {1 << 30, -(1 << 30)};
  p.multipliers = {1, 1};
  for (const int32_t zero_point : {-128, 127}) {
    p.output.zero_point = zero_point;
    ASSERT_EQ(NaiveConv(p), (std::vector<int8_t>{127, -128}));
    ExpectMatchesNaive(p);
  }
}

TEST_P(ConvTest, WritesFloatsFromAGridForEachPixel) {
  for (int trial = 0; trial < 30; ++trial) {
    SCOPED_TRACE(trial);
    Problem p = RandomShape(1);
    Fill(p);
    p.bias.clear();
    p.zero_point = 0;
    ConvSpec spec = p.Spec();
    std::vector<float> bias(p.outputs);
    for (float& value : bias) value = static_cast<float>(Between(-99, 99)) / 7;
    spec.float_bias = bias;
    if (trial % 2 == 0) spec.float_bounds = {-3, 6};

    std::vector<RowGrid> grids(p.image.size() / p.inputs);
    std::vector<float> want;
    for (int pixel = 0; RowGrid& grid : grids) {
      grid = {Between(-128, 127), static_cast<float>(Between(1, 99)) / 99};
      p.zero_point = grid.zero_point;
      for (size_t c = 0; c < p.outputs; ++c) {
        const int line = pixel / p.width;
        const auto sum =
            static_cast<float>(NaiveSum(p, line / p.height, line % p.height, pixel % p.width, c));
        want.push_back(std::clamp(sum * grid.scale * p.multipliers[c] + bias[c],
                                  spec.float_bounds.min, spec.float_bounds.max));
      }
      ++pixel;
    }
    ExpectOutput(p, spec, want, grids.data());
  }
}

INSTANTIATE_TEST_SUITE_P(, ConvTest,
                         testing::Values(InstructionSet::kAvx2, InstructionSet::kAvx512Vnni),
                         [](const auto& test) {
                           return test.param == InstructionSet::kAvx2 ? "Avx2" : "Vnni";
                         });

}  // namespace
}  // namespace tare::x86
