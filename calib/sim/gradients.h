#ifndef TARE_CALIB_SIM_GRADIENTS_H_
#define TARE_CALIB_SIM_GRADIENTS_H_

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/quantizers/gradient_rule.h"
#include "calib/scheme/quantizers/methods.h"
#include "calib/sim/rounding.h"

// The backward passes of rounding.h. All tensors are dense. The CPU takes any Quantizer, and a
// GPU's kernels follow a GradientRule.
namespace tare::sim {

// Empty for a program's own quantizer.
inline std::optional<GradientRule> FindRule(const Quantizer* quantizer) {
  return quantizer == nullptr ? GradientRule() : GradientRuleOf(*quantizer);
}

// The gradients of x, of the bias, and of the scale's logarithm.
std::vector<at::Tensor> ActivationGradients(const Unrounded& source, const AffineParams& grid,
                                            const at::Tensor& gradient, const Quantizer* quantizer);
std::vector<at::Tensor> ActivationGradients(const Unrounded& source, const AffineParams& grid,
                                            const at::Tensor& gradient, const GradientRule& rule);

// Two tensors of codes.
struct UnroundedSum {
  at::Tensor a;
  AffineParams a_grid;
  at::Tensor b;
  AffineParams b_grid;
  Bounds bounds;
};

// The gradients of their centered codes, and of the scale's logarithm.
std::vector<at::Tensor> SumGradients(const UnroundedSum& source, const AffineParams& grid,
                                     const at::Tensor& gradient, const Quantizer* quantizer);
std::vector<at::Tensor> SumGradients(const UnroundedSum& source, const AffineParams& grid,
                                     const at::Tensor& gradient, const GradientRule& rule);

// The gradients of the weights, and of each scale's logarithm.
std::vector<at::Tensor> WeightGradients(const UnroundedWeights& source, const at::Tensor& gradient,
                                        const Quantizer* quantizer);
std::vector<at::Tensor> WeightGradients(const UnroundedWeights& source, const at::Tensor& gradient,
                                        const GradientRule& rule);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_GRADIENTS_H_
