
#include "calib/sim/ops/ops.h"
#include "sdk/arith/exp.h"

namespace tare::sim {

at::Tensor ExpInOrder(const at::Tensor& x) {
  const at::Tensor limited = x.clamp(exp_terms::kLowest, exp_terms::kHighest);
  const at::Tensor n = limited.mul(exp_terms::kLog2E).round_();
  const at::Tensor rest = limited.sub_(n.mul(exp_terms::kLn2High)).sub_(n.mul(exp_terms::kLn2Low));
  const at::Tensor sum = rest.new_zeros(rest.sizes());
  for (const float term : exp_terms::kSeries) sum.mul_(rest).add_(term);
  const at::Tensor half_power = n.to(at::kInt).add_(126).mul_(1 << 23).view(at::kFloat);
  return sum.mul_(half_power).mul_(2).masked_fill_(x.lt(exp_terms::kLowest), 0);
}

at::Tensor SumInOrder(const at::Tensor& x, int64_t axis) {
  const at::Tensor sum = x.new_zeros(x.narrow(axis, 0, 1).sizes());
  for (const at::Tensor& entries : x.split(1, axis)) sum.add_(entries);
  return sum;
}

}  // namespace tare::sim
