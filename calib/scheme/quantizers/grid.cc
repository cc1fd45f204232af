#include <algorithm>
#include <cmath>

#include "calib/base/interface/extensions.h"

namespace tare {
namespace {

// A product of two scales this small is still a normal float.
constexpr double kSmallestScale = 0x1p-40;

double PowerOfTwoAtLeast(double x) {
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return fraction == 0.5 ? x : std::ldexp(1.0, exponent);
}

}  // namespace

AffineParams GridFor(const Range& range, const GridFormat& format) {
  AffineParams grid{.min = format.min, .max = format.max};
  const double steps = format.max - format.min;
  if (format.kind == GridKind::kUniform) {
    const double scale = std::max((double{range.max} - range.min) / steps, kSmallestScale);
    grid.scale = static_cast<float>(scale);
    grid.zero_point = format.min - static_cast<int32_t>(std::nearbyint(range.min / scale));
    return grid;
  }

  const bool is_unsigned = format.may_be_unsigned && range.min >= 0;
  const double reach = std::max(-range.min, range.max);
  grid.zero_point = is_unsigned ? format.min : 0;
  if (format.kind == GridKind::kSymmetric) {
    const double scale = reach / (is_unsigned ? steps : steps / 2);
    grid.scale = static_cast<float>(std::max(scale, kSmallestScale));
  } else {
    // The threshold is one step past the highest code, so that [-1, 1] loses no bit.
    const double scale = reach / (format.max - grid.zero_point + 1);
    grid.scale = static_cast<float>(PowerOfTwoAtLeast(std::max(scale, kSmallestScale)));
  }
  return grid;
}

}  // namespace tare
