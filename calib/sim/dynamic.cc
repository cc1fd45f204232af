#include "calib/sim/dynamic.h"

#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/codes.h"
#include "models/quant/dynamic.h"

namespace tare::sim {

at::Tensor RoundDynamically(const at::Tensor& x, const DynamicRule& rule) {
  const int64_t rows = rule.mode == DynamicRule::Mode::kPerRow ? x.numel() / x.size(-1) : x.size(0);
  const RoundedRows rounded = RoundRows(x.detach(), rows, GridOf(rule));
  return WithGradient(rounded.real, {x}, [inside = rounded.inside](const at::Tensor& gradient) {
    return std::vector{gradient.mul(inside)};
  });
}

}  // namespace tare::sim
