#include "sdk/runtime/kernels/simd/kernels.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>
#include <vector>

#include "sdk/arith/row_sum.h"
#include "sdk/arith/softmax.h"

namespace tare::simd {
namespace {

std::set<const Kernels*> AllForThisCpu() {
  std::set all{&kBaseline, &BestKernels()};
#ifdef __x86_64__
  if (&BestKernels() != &kBaseline) all.insert(&kAvx2);
  if (&BestKernels() == &kAvx512Vnni) all.insert(&kAvx512);
#endif
  return all;
}

uint32_t BitsOf(float x) { return std::bit_cast<uint32_t>(std::isnan(x) ? NAN : x); }

// Expects a * b + c, rounded once.
void ExpectFused(float a, float b, float c) {
  const float row[] = {1, a};
  const float column[] = {c, b};
  for (const Kernels* kernels : AllForThisCpu()) {
    float found = 0;
    kernels->multiply_floats({row, 0, 1, column, 1, 1, 2, {.output = &found}});
    ASSERT_EQ(BitsOf(found), BitsOf(std::fma(a, b, c) + 0.0f)) << a << " * " << b << " + " << c;
  }
}

TEST(KernelsTest, AMultiplyAddRoundsOnce) {
  // In binary64 these sums fall on a tie between two floats, though they are just off it.
  for (const float sign : {1.0f, -1.0f}) {
    ExpectFused(sign * 0x1.000002p-24f, 0x1.fffffcp-1f, 0x1.000002p0f);
    ExpectFused(sign * 0x1.000002p-75f, 0x1.fffffcp-76f, 0x1.000004p-127f);
    ExpectFused(0x1.001p0f, 0x1.001p0f, sign * 0x1p-80f);
    ExpectFused(sign * INFINITY, 2, 1);
    ExpectFused(sign * 3e38f, 2, -3e38f);
  }
  ExpectFused(INFINITY, 0, 1);
}

TEST(KernelsTest, SubnormalNumbersAreKept) {
  ExpectFused(0x1p-140f, 0x1p100f, 0);
  ExpectFused(0x1p-70f, 0x1p-70f, 0);
  ExpectFused(0, 0, 0x1p-149f);
}

TEST(KernelsTest, FloatsAreAddedInOrderInEveryShapeOfTile) {
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (size_t rows = 1; rows <= 14; ++rows) {
    for (size_t columns = 1; columns <= 70; columns += 3) {
      const size_t depth = 1 + random() % 9;
      const size_t stride = Padded(columns);
      std::vector<float> a(rows * depth);
      std::vector<float> b(depth * stride);
      for (float& x : a) x = normal(random);
      for (float& x : b) x = normal(random);
      std::vector<float> expected(rows * columns);
      for (size_t i = 0; i < expected.size(); ++i) {
        for (size_t k = 0; k < depth; ++k)
          expected[i] =
              std::fma(a[i / columns * depth + k], b[k * stride + i % columns], expected[i]);
      }
      for (const Kernels* kernels : AllForThisCpu()) {
        std::vector<float> found(expected.size());
        kernels->multiply_floats({a.data(),
                                  depth,
                                  rows,
                                  b.data(),
                                  stride,
                                  columns,
                                  depth,
                                  {.output = found.data(), .stride = columns}});
        ASSERT_EQ(found, expected) << rows << " x " << columns;
      }
    }
  }
}

TEST(KernelsTest, SoftmaxFollowsItsScalarFormula) {
  std::mt19937 random(3);
  std::normal_distribution<float> normal;
  for (const float spread : {1e-39f, 1.0f, 30.0f}) {
    for (size_t length = 1; length <= 70; ++length) {
      std::vector<float> x(length);
      for (float& value : x) value = spread * normal(random);
      const float maximum = std::ranges::max(x);
      std::vector<float> expected = x;
      for (float& value : expected) value = SoftmaxExp(value - maximum);
      const float factor = 1 / RowSum<float>(expected.data(), length);
      for (float& value : expected) value *= factor;
      for (const Kernels* kernels : AllForThisCpu()) {
        std::vector<float> found = x;
        kernels->softmax({found.data(), 1, length, found.data()});
        ASSERT_EQ(found, expected) << length << " values of about " << spread;
      }
    }
  }
}

TEST(KernelsTest, LongSumsOfExtremeValuesDoNotOverflow) {
  constexpr size_t kRows = 7;
  constexpr size_t kDepth = 3000;
  constexpr int64_t kOffset = 12'345'678'901;
  std::mt19937 random(2);
  std::vector<int16_t> a(kRows * kDepth);
  for (size_t i = 0; i < a.size(); ++i)
    a[i] = static_cast<int16_t>(i / kDepth % 2 == 0 ? INT16_MIN : INT16_MAX - random() % 9);
  // The columns are 127 and -127 in turn.
  std::vector<int8_t> b(kDepth * kMostLanes);
  for (size_t i = 0; i < b.size(); ++i) b[i] = i / 2 % 2 == 0 ? 127 : -127;
  std::vector<float> expected;
  for (size_t i = 0; i < kRows * kMostLanes; ++i) {
    int64_t sum = kOffset;
    for (size_t k = 0; k < kDepth; ++k) sum += a[i / kMostLanes * kDepth + k] * b[2 * (i % 2)];
    expected.push_back(static_cast<float>(sum));
  }
  const std::vector<int32_t> low(kMostLanes, kOffset % 65536);
  const std::vector<int32_t> high(kMostLanes, kOffset / 65536);
  const std::vector<float> ones(kMostLanes, 1);
  for (const Kernels* kernels : AllForThisCpu()) {
    std::vector<float> found(expected.size());
    const Finish finish{.offsets = low.data(),
                        .high_offsets = high.data(),
                        .weight_scales = ones.data(),
                        .output = found.data(),
                        .stride = kMostLanes};
    kernels->multiply_integers(
        {a.data(), kDepth, kRows, b.data(), 2 * kMostLanes, kMostLanes, kDepth, finish});
    EXPECT_EQ(found, expected);
  }
}

}  // namespace
}  // namespace tare::simd
