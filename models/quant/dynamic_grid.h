// How a dynamic layer that is only simulated rounds its input. It is constexpr, so that CUDA
// kernels can call it too.
#ifndef TARE_MODELS_QUANT_DYNAMIC_GRID_H_
#define TARE_MODELS_QUANT_DYNAMIC_GRID_H_

#include <cmath>
#include <cstdint>

namespace tare {

// The codes that a dynamic rule rounds to, and how their scale follows from a range that holds 0.
struct DynamicGrid {
  int32_t min = 0;
  int32_t max = 0;
  // A symmetric grid has so many steps up to the largest magnitude, and the zero point 0. With 0,
  // the codes span the range.
  float reach = 0;
  float least_scale = 0x1p-23f;
};

// For values from `low` to `high`. Codes are floats, so that a NaN stays one.
class DynamicRounding {
 public:
  constexpr DynamicRounding(const DynamicGrid& grid, float low, float high)
      : min_(static_cast<float>(grid.min)), max_(static_cast<float>(grid.max)) {
    low = low > 0 ? 0 : low;
    high = high < 0 ? 0 : high;
    if (grid.reach > 0) {
      scale_ = Clamped((-low > high ? -low : high) / grid.reach, grid.least_scale, INFINITY);
    } else {
      scale_ = Clamped((high - low) / (max_ - min_), grid.least_scale, INFINITY);
      zero_point_ = Clamped(min_ - std::nearbyint(low / scale_), min_, max_);
    }
  }

  // It may lie beyond the grid.
  constexpr float CodeOf(float x) const { return std::nearbyint(x / scale_) + zero_point_; }
  constexpr bool Holds(float code) const { return (code >= min_) & (code <= max_); }
  constexpr float RealOf(float code) const {
    return (Clamped(code, min_, max_) - zero_point_) * scale_;
  }

 private:
  static constexpr float Clamped(float x, float low, float high) {
    x = x < low ? low : x;
    return x > high ? high : x;
  }

  float min_;
  float max_;

  float scale_ = 1;

  float zero_point_ = 0;
};

}  // namespace tare

#endif  // TARE_MODELS_QUANT_DYNAMIC_GRID_H_
