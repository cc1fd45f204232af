#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/quantizers/names.h"

namespace tare {
namespace {

using enum GridKind;

TEST(GridForTest, FollowsTheFormulaOfEachKind) {
  const struct {
    const char* why;
    Range range;
    GridFormat format;
    float scale;
    int32_t zero_point;
  } cases[] = {
      {"no negatives", {0, 255}, {}, 1, -128},
      {"no positives", {-51, 0}, {}, 0.2f, 127},
      {"0 is 63.75 steps up, and the nearest code is the 64th", {-1, 3}, {}, 4.0f / 255, -64},
      {"2 bits", {-1, 2}, {kUniform, -2, 1}, 1, -1},
      {"16 bits", {0, 65535}, {kUniform, -32768, 32767}, 1, -32768},
      {"the device's weights", {-3, 1}, {kSymmetric, -127, 127}, 3.0f / 127, 0},
      {"an even number of codes", {-1, 3}, {kSymmetric, -8, 7}, 3 / 7.5f, 0},
      {"signed unless allowed otherwise", {0, 3}, {kSymmetric, -8, 7}, 3 / 7.5f, 0},
      {"unsigned", {0, 3}, {kSymmetric, -8, 7, true}, 3.0f / 15, -8},
      {"one negative keeps the sign", {-1e-9f, 3}, {kSymmetric, -8, 7, true}, 3 / 7.5f, 0},
      {"a power of two is its own threshold", {-1, 1}, {kPowerOfTwo, -8, 7}, 1.0f / 8, 0},
      {"the threshold rounds up", {-1.0000001f, 0}, {kPowerOfTwo, -8, 7}, 2.0f / 8, 0},
      {"leaving -128 out changes no scale", {-1, 1}, {kPowerOfTwo, -127, 127}, 1.0f / 128, 0},
      {"unsigned gains a bit", {0, 6}, {kPowerOfTwo, -128, 127, true}, 8.0f / 256, -128},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(GridFor(c.range, c.format),
              (AffineParams{c.scale, c.zero_point, c.format.min, c.format.max}))
        << c.why;
  }
}

void ExpectSpanned(const Range& range, const GridFormat& format) {
  const AffineParams grid = GridFor(range, format);
  SCOPED_TRACE(testing::Message() << NameOf(format.kind) << " to " << format.max << ", ["
                                  << range.min << ", " << range.max << "]");
  ASSERT_TRUE(std::isfinite(grid.scale) && std::isnormal(grid.scale * std::min(grid.scale, 1.0f)));
  EXPECT_GE(grid.zero_point, format.min);
  EXPECT_LE(grid.zero_point, format.max);
  const double slack = format.kind == kPowerOfTwo ? 1 : 0.51;
  EXPECT_GE(range.min / grid.scale, format.min - grid.zero_point - slack);
  EXPECT_LE(range.max / grid.scale, format.max - grid.zero_point + slack);
  if (format.kind == kPowerOfTwo) {
    EXPECT_EQ(grid.scale, std::ldexp(1.0f, std::ilogb(grid.scale)));
  }
}

TEST(GridForTest, SpansAnyRangeAtAnyWidth) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  std::mt19937 random(1);
  std::lognormal_distribution<float> magnitude(0, 4);
  for (const auto& [name, kind] : GridKindNames()) {
    for (int bits = 2; bits <= 16; ++bits) {
      const GridFormat format{kind, -(1 << (bits - 1)), (1 << (bits - 1)) - 1, true};
      ExpectSpanned({0, 0}, format);
      ExpectSpanned({-1e-44f, 0}, format);
      ExpectSpanned({-kLargest, kLargest}, format);
      for (int i = 0; i < 20; ++i) {
        ExpectSpanned({-magnitude(random), magnitude(random)}, format);
        ExpectSpanned({0, magnitude(random)}, format);
      }
    }
  }
}

}  // namespace
}  // namespace tare
