// The integer grid, and conversion to and from it. The integer formulas of
// sdk/arith are constexpr, so that CUDA kernels can call them too.
#ifndef TARE_SDK_ARITH_AFFINE_H_
#define TARE_SDK_ARITH_AFFINE_H_

#include <cstdint>
#include <limits>

namespace tare {

// Code q stands for the real number (q - zero_point) * scale. The codes of k bits
// run from -2^(k-1) to 2^(k-1) - 1, and the zero point is one of them.
struct AffineParams {
  float scale = 1.0f;
  int32_t zero_point = 0;
  int32_t min = -128;
  int32_t max = 127;

  bool operator==(const AffineParams&) const = default;
};

// Real limits that an operator applies to its output: a fused Relu or Clip.
struct Bounds {
  float min = -std::numeric_limits<float>::infinity();
  float max = std::numeric_limits<float>::infinity();

  bool operator==(const Bounds&) const = default;
};

// A NaN stays one.
constexpr float Clamp(float x, const Bounds& bounds) {
  x = x < bounds.min ? bounds.min : x;
  return x > bounds.max ? bounds.max : x;
}

// Returns clamp(round(steps) + zero_point, min, max). Ties round to even before
// the zero point is added. Written without branches or calls, so that loops
// over it vectorize.
constexpr int32_t RoundToGrid(float steps, const AffineParams& grid) {
  const auto low = static_cast<float>(grid.min - grid.zero_point);
  const auto high = static_cast<float>(grid.max - grid.zero_point);
  steps = steps > low ? steps : low;
  steps = steps < high ? steps : high;
  // Floats this large have no fraction, so the addition itself rounds.
  constexpr float kRounder = 0x1.8p23f;
  return static_cast<int32_t>((steps + kRounder) - kRounder) + grid.zero_point;
}

// Multiplies by the reciprocal, as XNNPACK does; dividing rounds differently.
// Infinities saturate. Callers reject NaN first.
constexpr int32_t Quantize(float x, const AffineParams& grid) {
  return RoundToGrid(x * (1.0f / grid.scale), grid);
}

constexpr float Dequantize(int32_t code, const AffineParams& grid) {
  return static_cast<float>(code - grid.zero_point) * grid.scale;
}

// The same grid, cut to the codes that `bounds` round to.
constexpr AffineParams Bounded(const AffineParams& grid, const Bounds& bounds) {
  return {grid.scale, grid.zero_point, Quantize(bounds.min, grid), Quantize(bounds.max, grid)};
}

}  // namespace tare

#endif  // TARE_SDK_ARITH_AFFINE_H_
