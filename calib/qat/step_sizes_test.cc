#include "calib/qat/step_sizes.h"

#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>

#include <cmath>

#include "tests/support/results.h"

namespace tare::qat {
namespace {

float SizeAt(const cuda::StepSizeFactors& sizes, int row, int column) {
  return cuda::StepSize(sizes.units[row], sizes.rows[row] * sizes.columns[column]);
}

TEST(StepSizesTest, AParameterMovesLessTheMoreSensitiveItIs) {
  StepSizes sizes;
  // The usual weight, by the geometric mean, has a gradient of 1 in its units.
  const size_t dull = sizes.Add(at::full({2, 1}, 2.0), 3, /*are_weights=*/true);
  const size_t keen = sizes.Add(at::ones({2, 1}), 3, /*are_weights=*/true);
  const size_t unreached = sizes.Add(at::ones({2, 1}), 3, /*are_weights=*/true);
  const size_t bias = sizes.Add(at::ones({2, 1}), 1, /*are_weights=*/false);
  sizes.Measure(dull, at::full({2, 3}, 0.05));
  sizes.Measure(keen, at::full({2, 3}, -10.0));
  sizes.Measure(bias, at::full({2}, 1000.0));
  sizes.Update(1);
  const auto expected = [](double gradient) {
    return 1 / std::sqrt(1 + gradient * gradient / 0.3);
  };
  EXPECT_NEAR(SizeAt(sizes.Of(dull), 1, 2), 2 * expected(0.1), 1e-5);
  EXPECT_NEAR(SizeAt(sizes.Of(keen), 0, 0), expected(10), 1e-6);
  EXPECT_NEAR(SizeAt(sizes.Of(bias), 0, 0), expected(1000), 1e-8);
  EXPECT_EQ(SizeAt(sizes.Of(unreached), 0, 0), 1);
}

TEST(StepSizesTest, WithoutAnyGradientTheyAreTheUnits) {
  StepSizes sizes;
  const size_t matrix = sizes.Add(at::full({1, 1}, 3.0), 2, /*are_weights=*/true);
  sizes.Update(1);
  EXPECT_EQ(SizeAt(sizes.Of(matrix), 0, 1), 3);
}

}  // namespace
}  // namespace tare::qat
