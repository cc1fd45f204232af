#include "calib/scheme/quantizers/methods.h"

#include <array>

#include "sdk/arith/wide_vectors.h"

namespace tare {
namespace {

float PassGradient(std::span<const float> steps, const StepLimits limits, const Inside inside,
                   std::span<float> gradient) {
  // Value i goes to sum i % kSums, so vectors of any width add in the same order.
  constexpr size_t kSums = 32;
  std::array<float, kSums> sums{};
  const auto pass = [&](const float* __restrict in, float* __restrict out, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      // GCC 12 would keep a const one in memory, and then not vectorize.
      Slopes slopes = SlopesAt(in[i], limits.low, limits.high, inside);
      const float incoming = out[i];
      sums[i] += incoming * slopes.by_scale;
      out[i] = slopes.passes ? incoming : 0.0f;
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

class RuledQuantizer : public Quantizer {
 public:
  RuledQuantizer(const GradientRule& rule, bool learn_scale)
      : rule_(rule), learn_scale_(learn_scale) {}

  const GradientRule& rule() const { return rule_; }
  bool LearnsScale() const override { return learn_scale_; }
  float Backward(std::span<const float> steps, const StepLimits& limits,
                 std::span<float> gradient) const override {
    const Inside inside = InsideOf(rule_, limits.low, limits.high);
    return GradientScale(rule_, limits.high, limits.sharing) *
           WithWideVectors([=] { return PassGradient(steps, limits, inside, gradient); });
  }

 private:
  GradientRule rule_;
  bool learn_scale_;
};

}  // namespace

std::unique_ptr<Quantizer> SteQuantizer(bool masked, bool learn_scale) {
  const GradientRule rule{masked ? GradientRule::Mask::kRounded : GradientRule::Mask::kNothing};
  return std::make_unique<RuledQuantizer>(rule, learn_scale);
}

std::unique_ptr<Quantizer> LsqQuantizer(float margin, float gradient_scale,
                                        const GridFormat& format) {
  GradientRule rule{GradientRule::Mask::kMargin, margin, gradient_scale};
  // A uniform grid counts its codes from the lowest, wherever zero is.
  if (format.kind == GridKind::kUniform) rule.highest = static_cast<float>(format.max - format.min);
  return std::make_unique<RuledQuantizer>(rule, /*learn_scale=*/true);
}

// Training learns the logarithm of every scale, which leaves TQT as LSQ without its factor.
std::unique_ptr<Quantizer> TqtQuantizer() { return LsqQuantizer(0.5f, 1, {}); }

std::optional<GradientRule> GradientRuleOf(const Quantizer& quantizer) {
  const auto* ruled = dynamic_cast<const RuledQuantizer*>(&quantizer);
  return ruled == nullptr ? std::nullopt : std::optional(ruled->rule());
}

}  // namespace tare
