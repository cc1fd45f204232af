// The backward pass of Tare's own quantizers, for one value. It is constexpr, so that CUDA
// kernels can call it too. `low` and `high` are a grid's limits, in steps from zero.
#ifndef TARE_CALIB_SCHEME_QUANTIZERS_GRADIENT_RULE_H_
#define TARE_CALIB_SCHEME_QUANTIZERS_GRADIENT_RULE_H_

#include <cmath>
#include <cstdint>
#include <limits>

namespace tare {

// All that the methods differ in. By default gradients pass unchanged.
struct GradientRule {
  enum class Mask : uint8_t {
    kNothing,
    // Stops the gradient of values that round to a code beyond the grid.
    kRounded,
    // Stops it further than `margin` beyond the grid.
    kMargin,
  };

  Mask mask = Mask::kNothing;
  float margin = 0.0f;
  // Multiplies the scale's gradient. 0 stands for 1 / sqrt(highest * sharing).
  float gradient_scale = 1.0f;
  // 0 stands for the grid's `high`.
  float highest = 0.0f;
};

// The steps through which a gradient passes, ends included.
struct Inside {
  float from = -std::numeric_limits<float>::infinity();
  float to = std::numeric_limits<float>::infinity();
};

// The farthest number that rounds to `limit`, on the side of `half`. An odd limit loses the tie.
constexpr float LastRoundingTo(float limit, float half) {
  const bool even = static_cast<int32_t>(limit) % 2 == 0;
  return even ? limit + half : std::nextafter(limit + half, limit);
}

constexpr Inside InsideOf(const GradientRule& rule, float low, float high) {
  if (rule.mask == GradientRule::Mask::kNothing) return {};
  if (rule.mask == GradientRule::Mask::kMargin) return {low - rule.margin, high + rule.margin};
  return {LastRoundingTo(low, -0.5f), LastRoundingTo(high, 0.5f)};
}

constexpr float GradientScale(const GradientRule& rule, float high, int64_t sharing) {
  if (rule.gradient_scale > 0) return rule.gradient_scale;
  const float highest = rule.highest > 0 ? rule.highest : high;
  return 1 / std::sqrt((highest < 1 ? 1.0f : highest) * static_cast<float>(sharing));
}

// Two vector instructions, unlike std::clamp. NaN gives `low`.
constexpr float ClampSteps(float steps, float low, float high) {
  steps = steps > low ? steps : low;
  return steps < high ? steps : high;
}

struct Slopes {
  // Whether dy/dx is 1 or 0.
  bool passes;
  float by_scale;
};

// With n = clamp(round(u), low, high): inside, dy/dx = 1 and dy/dscale = n - u; outside,
// dy/dx = 0 and dy/dscale = n.
constexpr Slopes SlopesAt(float steps, float low, float high, const Inside& inside) {
  // Keeps n - u finite where nothing is masked.
  constexpr float kFarthest = 0x1p20f;
  // Floats this large have no fraction, so the addition itself rounds, ties to even.
  constexpr float kRounder = 0x1.8p23f;
  const float u = ClampSteps(steps, low - kFarthest, high + kFarthest);
  const float n = (ClampSteps(steps, low, high) + kRounder) - kRounder;
  const bool passes = (u >= inside.from) & (u <= inside.to);
  return {passes, n - (passes ? u : 0.0f)};
}

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_QUANTIZERS_GRADIENT_RULE_H_
