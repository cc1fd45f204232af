#include "models/quant/range.h"

#include <cmath>

namespace tare {

AffineParams GridFor(const Range& range) {
  // A product of two scales this small is still a normal float.
  constexpr double kSmallestScale = 0x1p-40;
  AffineParams grid;
  const double scale =
      std::max((double{range.max} - range.min) / (grid.max - grid.min), kSmallestScale);
  grid.scale = static_cast<float>(scale);
  grid.zero_point = grid.min - static_cast<int32_t>(std::nearbyint(range.min / scale));
  return grid;
}

}  // namespace tare
