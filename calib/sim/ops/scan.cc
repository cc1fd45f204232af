#include <ATen/ops/cat.h>

#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"

namespace tare::sim {
namespace {

at::Tensor ScanWith(const Scan& op, const at::Tensor& x,
                    at::Tensor (*cumulative_sum)(const at::Tensor&, int64_t axis)) {
  const int64_t axis = op.axis + 1;
  at::Tensor terms = op.reverse ? x.flip(axis) : x;
  if (op.exclusive) {
    const at::Tensor zeros = x.new_zeros(x.narrow(axis, 0, 1).sizes());
    terms = at::cat({zeros, terms.narrow(axis, 0, x.size(axis) - 1)}, axis);
  }
  const at::Tensor sums = cumulative_sum(terms, axis);
  return op.reverse ? sums.flip(axis) : sums;
}

}  // namespace

at::Tensor Float(const Scan& op, const Call& call) {
  return ScanWith(op, call.inputs[0],
                  [](const at::Tensor& x, int64_t axis) { return x.cumsum(axis); });
}

at::Tensor InOrder(const Scan& op, const Call& call) {
  return ScanWith(op, call.inputs[0], [](const at::Tensor& x, int64_t axis) {
    return SerialSums(x, axis, /*is_cumulative=*/true);
  });
}

}  // namespace tare::sim
