#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"

namespace tare::sim {

at::Tensor Float(const Softmax& /*op*/, const Call& call) { return call.inputs[0].softmax(-1); }

at::Tensor InOrder(const Softmax& /*op*/, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  if (!call.is_serial) return SoftmaxOfRows(x);
  const at::Tensor exponentials = FunctionOf(Function::kExp, x.sub(x.amax(-1, /*keepdim=*/true)));
  return exponentials.div_(SerialSums(exponentials, x.dim() - 1));
}

ExactKernel Exact(const Softmax& /*op*/, const Frozen& frozen) {
  return [table = frozen.constants[0], output = frozen.output_grid](const Call& call) {
    const at::Tensor codes = call.inputs[0].to(at::kLong);
    const at::Tensor exponentials = table.take(codes.amax(-1, /*keepdim=*/true).sub(codes));
    const at::Tensor sums = exponentials.sum(-1, /*keepdim=*/true, at::kLong);
    // SoftmaxMultiplier, for every row.
    const at::Tensor multipliers = sums.to(at::kFloat).mul_(output.scale).reciprocal_();
    return RoundToGrid(exponentials.to(at::kFloat).mul_(multipliers), output);
  };
}

}  // namespace tare::sim
