#include "sdk/arith/integer.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

namespace tare {
namespace {

TEST(IntegerTest, FollowsOnnxAndDefinesWhatItLeavesOpen) {
  using enum IntegerFunction;
  const struct {
    const char* why;
    IntegerFunction function;
    int64_t a, b, want;
  } cases[] = {
      {"a float would round this", kMultiply, 29'999, 7919, 237'562'081},
      {"a sum wraps around", kAdd, INT64_MAX, 1, INT64_MIN},
      {"so does a difference", kSubtract, INT64_MIN, 1, INT64_MAX},
      {"a quotient rounds towards zero", kDivide, -7, 2, -3},
      {"the one quotient that overflows", kDivide, INT64_MIN, -1, INT64_MIN},
      {"dividing by zero", kDivide, 5, 0, 0},
      {"a positive divisor", kModulo, -7, 3, 2},
      {"a negative divisor", kModulo, 7, -3, -2},
      {"no remainder has no sign", kModulo, -6, 3, 0},
      {"a CPU would trap on this", kModulo, INT64_MIN, -1, 0},
      {"and on this", kModulo, 5, 0, 0},
      {"a power past double's precision", kPower, 3, 39, 4'052'555'153'018'976'267},
      {"zero to the zeroth", kPower, 0, 0, 1},
      {"a fraction", kPower, 2, -1, 0},
      {"an odd negative power of -1", kPower, -1, -3, -1},
      {"an even one", kPower, -1, -2, 1},
  };
  for (const auto& c : cases) EXPECT_EQ(Compute(c.function, c.a, c.b), c.want) << c.why;
}

TEST(IntegerTest, NarrowingKeepsTheLowBits) {
  EXPECT_EQ(Wrap(200, ElementType::kInt8), -56);
  EXPECT_EQ(Wrap(-1, ElementType::kUint8), 255);
  EXPECT_EQ(Wrap(98'304, ElementType::kInt16), -32'768);
  EXPECT_EQ(Wrap((int64_t{1} << 32) + 5, ElementType::kInt32), 5);
  EXPECT_EQ(Wrap(INT64_MIN, ElementType::kInt64), INT64_MIN);
  EXPECT_EQ(Wrap(256, ElementType::kBool), 1);
}

TEST(IntegerTest, FloatsAreTruncatedAndSaturate) {
  EXPECT_EQ(Truncate(-2.9f, ElementType::kInt32), -2);
  EXPECT_EQ(Truncate(0x1p31f, ElementType::kInt32), INT32_MAX);
  EXPECT_EQ(Truncate(0x1p62f, ElementType::kInt64), int64_t{1} << 62);
  EXPECT_EQ(Truncate(-INFINITY, ElementType::kInt64), INT64_MIN);
  EXPECT_EQ(Truncate(-3, ElementType::kUint8), 0);
  EXPECT_EQ(Truncate(NAN, ElementType::kInt64), 0);
  EXPECT_EQ(Truncate(0.1f, ElementType::kBool), 1);
}

}  // namespace
}  // namespace tare
