// Tare's own quantizers. docs/reference/quantizers.md defines them, and the registry checks their
// settings.
#ifndef TARE_CALIB_SCHEME_QUANTIZERS_METHODS_H_
#define TARE_CALIB_SCHEME_QUANTIZERS_METHODS_H_

#include <memory>
#include <optional>

#include "calib/base/interface/extensions.h"
#include "calib/scheme/quantizers/gradient_rule.h"

namespace tare {

std::unique_ptr<Quantizer> SteQuantizer(bool masked, bool learn_scale);
// A gradient_scale of 0 stands for 1 / sqrt(H * sharing).
std::unique_ptr<Quantizer> LsqQuantizer(float margin, float gradient_scale,
                                        const GridFormat& format);
std::unique_ptr<Quantizer> TqtQuantizer();

// Empty for a program's own quantizer.
std::optional<GradientRule> GradientRuleOf(const Quantizer& quantizer);

}  // namespace tare

#endif  // TARE_CALIB_SCHEME_QUANTIZERS_METHODS_H_
