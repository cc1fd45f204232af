#include "calib/sim/dynamic.h"

#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/tensors.h"
#include "models/quant/dynamic.h"

namespace tare::sim {

at::Tensor RoundDynamically(const at::Tensor& x, const DynamicRule& rule, int64_t row_axes) {
  if (rule.mode == DynamicRule::Mode::kPerRow) {
    const at::Tensor rows = x.detach().contiguous().flatten(-row_axes).flatten(0, -2);
    const at::Tensor grids = GridsOfRows(rows);
    const at::Tensor real = QuantizeCentered(rows, grids).mul_(ScalesOf(grids).unsqueeze(1));
    return WithGradient(real.view(x.sizes()), {x},
                        [](const at::Tensor& gradient) { return std::vector{gradient}; });
  }
  const RoundedRows rounded = RoundRows(x.detach(), x.size(0), GridOf(rule));
  return WithGradient(rounded.real, {x}, [inside = rounded.inside](const at::Tensor& gradient) {
    return std::vector{gradient.mul(inside)};
  });
}

}  // namespace tare::sim
