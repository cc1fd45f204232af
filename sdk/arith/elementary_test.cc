#include "sdk/arith/elementary.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "sdk/arith/float_function.h"
#include "sdk/arith/hybrid.h"
#include "sdk/arith/row_sum.h"
#include "sdk/arith/softmax.h"

namespace tare {
namespace {

constexpr float kSpecial[] = {0.0f, -0.0f, 1,      -1,      2,        -2,        3,  -3,
                              0.5f, -0.5f, 1e-42f, 3.4e38f, INFINITY, -INFINITY, NAN};

// Within `units` in the last place of the C library's binary64 result, or else within `floor` of
// it.
void ExpectClose(Function function, float a, float b, double units, double floor = 0x1p-149) {
  float found = 0;
  VisitFunction(function, [&]<Function kFunction>() { found = InFloat<kFunction>(a, b); });
  const double exact = Compute(function, a, b);
  const auto rounded = static_cast<float>(exact);
  if (found == rounded || (std::isnan(found) && std::isnan(rounded))) return;
  ASSERT_NEAR(found, exact, std::fmax(units * 0x1p-23 * std::abs(exact), floor))
      << "function " << static_cast<int>(function) << " of " << a << " and " << b;
}

TEST(ElementaryTest, EachIsCloseToTheCLibrarysOverAllFloats) {
  const struct {
    Function function;
    double units;
    double floor = 0x1p-149;
  } cases[] = {
      {Function::kExp, 1, 2e-35},
      {Function::kSigmoid, 2, 2e-35},
      {Function::kSoftplus, 3, 2e-35},
      {Function::kLog, 2},
      {Function::kTanh, 4},
      {Function::kErf, 4},
      {Function::kSin, 1},
      {Function::kCos, 1},
      {Function::kSign, 0},
  };
  for (const auto& [function, units, floor] : cases) {
    for (const float x : kSpecial) ExpectClose(function, x, 0, units, floor);
    for (uint64_t bits = 0; bits <= UINT32_MAX && !HasFailure(); bits += 200'003)
      ExpectClose(function, std::bit_cast<float>(static_cast<uint32_t>(bits)), 0, units, floor);
    for (int step = -10000; step <= 10000 && !HasFailure(); ++step)
      ExpectClose(function, static_cast<float>(step) / 999, 0, units, floor);
  }
}

TEST(ElementaryTest, PowHasCsSpecialCasesAndExactSquares) {
  for (const float x : kSpecial) {
    for (const float y : kSpecial) ExpectClose(Function::kPow, x, y, 1);
  }
  std::mt19937 random(1);
  std::uniform_real_distribution<float> exponent(-12, 12);
  for (int i = 0; i < 20000 && !HasFailure(); ++i)
    ExpectClose(Function::kPow, std::exp(exponent(random)), exponent(random), 1);
  for (int n = -200; n <= 200; ++n) EXPECT_EQ(Pow(static_cast<float>(n), 3), n * n * n);
}

TEST(SoftmaxExpTest, IsCloseToTheCLibrarysDownToItsFloor) {
  for (int step = 0; step <= 64000; ++step) {
    const float x = static_cast<float>(step) / -1000;
    ASSERT_NEAR(SoftmaxExp(x) / std::exp(double{x}), 1, 2e-7 - 1.5e-8 * x) << x;
  }
  EXPECT_EQ(SoftmaxExp(0), 1);
  for (const float x : {-64.1f, -1e30f, -INFINITY}) EXPECT_EQ(SoftmaxExp(x), 0);
  EXPECT_TRUE(std::isnan(SoftmaxExp(NAN)));
}

TEST(RowSumTest, KeepsSmallTermsAndIgnoresTrailingZeros) {
  std::vector<float> row(1000, 1);
  row[0] = 0x1p30f;
  EXPECT_EQ(RowSum(row.data(), row.size()), 0x1p30 + 999);
  row.resize(1100);
  EXPECT_EQ(RowSum(row.data(), row.size()), 0x1p30 + 999);
}

TEST(RowGridTest, SpansTheRangeOrSaysThatItCannot) {
  EXPECT_EQ(RowGridOf(-55, 200).scale, 1);
  EXPECT_EQ(RowGridOf(-55, 200).zero_point, -73);
  EXPECT_EQ(RowGridOf(0, 1e-40f).scale, 1) << "255 over this range would be infinite";
  EXPECT_TRUE(std::isnan(RowGridOf(-3e38f, 3e38f).scale));
  EXPECT_TRUE(std::isnan(RowGridOf(0, NAN).scale));
}

}  // namespace
}  // namespace tare
