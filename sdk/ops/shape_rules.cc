#include "sdk/ops/shape_rules.h"

#include "sdk/arith/limits.h"

namespace tare {

Status CheckWindowSize(const Window2d& window) {
  for (const WindowAxis& axis : {window.height, window.width}) {
    const auto longest =
        std::max<int64_t>({axis.stride, axis.dilation, axis.pad_before, axis.pad_after,
                           axis.IsValid() ? axis.Extent() : INT64_MAX});
    if (longest > kMaxWindowExtent) return Misfit({"its window is empty or too large"});
  }
  return Demand(int64_t{window.height.size} * window.width.size <= kMaxMeanCount,
                "its window is too large");
}

}  // namespace tare
