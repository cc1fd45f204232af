#include "calib/quantizers/methods.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "calib/quantizers/wide_vectors.h"

namespace tare {
namespace {

// The steps through which a gradient passes, ends included. The methods differ in little else.
struct Inside {
  float from = 0.0f;
  float to = 0.0f;
};

// Two vector instructions, unlike std::clamp.
float Clamp(float x, float low, float high) {
  x = x > low ? x : low;
  return x < high ? x : high;
}

// With n = clamp(round(u), low, high): inside, dy/dx = 1 and dy/dscale = n - u; outside,
// dy/dx = 0 and dy/dscale = n.
TARE_WIDE_VECTORS float PassGradient(std::span<const float> steps, const StepLimits limits,
                                     const Inside inside, std::span<float> gradient) {
  // Keeps n - u finite where nothing is masked.
  constexpr float kFarthest = 0x1p20f;
  const float lowest = limits.low - kFarthest;
  const float highest = limits.high + kFarthest;
  // Floats this large have no fraction, so the addition itself rounds, ties to even.
  constexpr float kRounder = 0x1.8p23f;
  // Value i goes to sum i % kSums, so vectors of any width add in the same order.
  constexpr size_t kSums = 32;
  std::array<float, kSums> sums{};
  const auto pass = [&](const float* __restrict in, float* __restrict out, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      const float u = Clamp(in[i], lowest, highest);
      const float n = (Clamp(in[i], limits.low, limits.high) + kRounder) - kRounder;
      const bool passes = (u >= inside.from) & (u <= inside.to);
      const float incoming = out[i];
      sums[i] += incoming * (n - (passes ? u : 0.0f));
      out[i] = passes ? incoming : 0.0f;
    }
  };
  const size_t whole = steps.size() / kSums * kSums;
  for (size_t i = 0; i < whole; i += kSums) pass(&steps[i], &gradient[i], kSums);
  pass(steps.data() + whole, gradient.data() + whole, steps.size() - whole);

  for (size_t half = kSums / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  return sums[0];
}

// The farthest number that rounds to `limit`, on the side of `half`. An odd limit loses the tie.
float LastRoundingTo(float limit, float half) {
  const bool even = static_cast<int32_t>(limit) % 2 == 0;
  return even ? limit + half : std::nextafter(limit + half, limit);
}

class Ste : public Quantizer {
 public:
  Ste(bool masked, bool learn_scale) : masked_(masked), learn_scale_(learn_scale) {}

  bool LearnsScale() const override { return learn_scale_; }
  float Backward(std::span<const float> steps, const StepLimits& limits,
                 std::span<float> gradient) const override {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    const Inside inside =
        masked_ ? Inside{LastRoundingTo(limits.low, -0.5f), LastRoundingTo(limits.high, 0.5f)}
                : Inside{-kInfinity, kInfinity};
    return PassGradient(steps, limits, inside, gradient);
  }

 private:
  bool masked_;
  bool learn_scale_;
};

class Lsq : public Quantizer {
 public:
  Lsq(float margin, float gradient_scale, const GridFormat& format)
      : margin_(margin), gradient_scale_(gradient_scale), format_(format) {}

  bool LearnsScale() const override { return true; }
  float Backward(std::span<const float> steps, const StepLimits& limits,
                 std::span<float> gradient) const override {
    return GradientScale(limits) *
           PassGradient(steps, limits, {limits.low - margin_, limits.high + margin_}, gradient);
  }

 private:
  float GradientScale(const StepLimits& limits) const {
    if (gradient_scale_ > 0) return gradient_scale_;
    // A uniform grid counts its codes from the lowest, wherever zero is.
    const float highest = format_.kind == GridKind::kUniform
                              ? static_cast<float>(format_.max - format_.min)
                              : limits.high;
    return 1 / std::sqrt(std::max(highest, 1.0f) * static_cast<float>(limits.sharing));
  }

  float margin_;
  float gradient_scale_;
  GridFormat format_;
};

}  // namespace

std::unique_ptr<Quantizer> SteQuantizer(bool masked, bool learn_scale) {
  return std::make_unique<Ste>(masked, learn_scale);
}

std::unique_ptr<Quantizer> LsqQuantizer(float margin, float gradient_scale,
                                        const GridFormat& format) {
  return std::make_unique<Lsq>(margin, gradient_scale, format);
}

// Training learns the logarithm of every scale, which leaves TQT as LSQ without its factor.
std::unique_ptr<Quantizer> TqtQuantizer() { return LsqQuantizer(0.5f, 1, {}); }

}  // namespace tare
