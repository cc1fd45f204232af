#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>

#include "sdk/arith/affine.h"
#include "sdk/arith/elementary.h"
#include "sdk/arith/requantize.h"
#include "sdk/arith/sampling.h"
#include "sdk/arith/window.h"

namespace tare {
namespace {

TEST(QuantizeTest, RoundsToEvenBeforeItAddsTheZeroPoint) {
  const AffineParams grid{.scale = 0.25f, .zero_point = -7};
  const struct {
    const char* why;
    float x;
    int32_t want;
  } cases[] = {
      {"0 is on the grid", 0.0f, -7},
      {"2.5 steps go down to 2, though -4.5 would go up", 0.625f, -5},
      {"3.5 steps go up to 4", 0.875f, -3},
      {"-2.5 steps go up to -2", -0.625f, -9},
      {"the last code", 33.5f, 127},
      {"past it", 1e30f, 127},
      {"minus infinity", -INFINITY, -128},
  };
  for (const auto& c : cases) EXPECT_EQ(Quantize(c.x, grid), c.want) << c.why;
}

TEST(BoundedTest, CutsTheGridWhereTheBoundsRound) {
  const AffineParams grid{.scale = 0.1f, .zero_point = -20};
  EXPECT_EQ(Bounded(grid, {0, 6}), (AffineParams{0.1f, -20, -20, 40}));
  EXPECT_EQ(Bounded(grid, {}), grid);
}

TEST(AddTest, UsesTwentyOneBitsAndRoundsTiesUpward) {
  // The ratios are 1/2 and 3/8, so the larger becomes 2^20 with a shift of 21.
  const AddParams params = MakeAddParams(1.0f, 0.75f, 2.0f, /*subtract=*/true);
  EXPECT_EQ(params.shift, 21);
  EXPECT_EQ(params.a_multiplier, 1 << 20);
  EXPECT_EQ(params.b_multiplier, -3 * (1 << 18));

  const AffineParams output{.scale = 2.0f, .zero_point = 10};
  EXPECT_EQ(AddCentered(1, 0, params, output), 11) << "0.5 goes to 1";
  EXPECT_EQ(AddCentered(0, 4, params, output), 9) << "-1.5 goes to -1";
  EXPECT_EQ(AddCentered(255, -255, params, output), 127) << "223 saturates";
}

TEST(ExpTest, IsWithinTwoUnitsOfTheLastPlace) {
  for (int32_t step = -80'000; step <= 88'700; step += 7) {
    const float x = static_cast<float>(step) / 1000;
    ASSERT_NEAR(Exp(x) / std::exp(double{x}), 1, 0x1p-23) << x;
  }
  EXPECT_EQ(Exp(0), 1);
  EXPECT_EQ(Exp(-81), 0);
  EXPECT_EQ(Exp(-INFINITY), 0);
  EXPECT_EQ(Exp(88.8f), INFINITY);
  EXPECT_TRUE(std::isnan(Exp(NAN)));
}

TEST(PadSourceTest, RepeatsAsNumPyDoes) {
  // np.pad([0, 1, 2], 5, mode)
  for (const auto& [mode, want] :
       {std::pair{PadMode::kReflect, "1012101210121"},
        std::pair{PadMode::kSymmetric, "1221001221001"}, std::pair{PadMode::kEdge, "0000001222222"},
        std::pair{PadMode::kWrap, "1201201201201"}}) {
    std::string found;
    for (int64_t position = -5; position < 8; ++position)
      found += std::to_string(PadSource(mode, position, 3));
    EXPECT_EQ(found, want);
  }
}

TEST(WindowAxisTest, CountsPlacesAndTaps) {
  // Over positions 0 to 6, the taps are {-2, 0, 2}, {1, 3, 5} and {4, 6, 8}.
  const WindowAxis window{.size = 3, .stride = 3, .dilation = 2, .pad_before = 2, .pad_after = 2};
  EXPECT_EQ(window.OutputSize(7), 3);
  EXPECT_EQ(window.TapsInside(0, 7), 2);
  EXPECT_EQ(window.TapsInside(1, 7), 3);
  EXPECT_EQ(window.TapsInside(2, 7), 2);
  EXPECT_EQ((WindowAxis{.size = 4, .stride = 2}.OutputSize(3)), 0) << "too small an input";
}

}  // namespace
}  // namespace tare
