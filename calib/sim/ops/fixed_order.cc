#include <ATen/ops/cat.h>
#include <ATen/ops/scalar_tensor.h>

#include "calib/sim/ops/ops.h"
#include "sdk/arith/exp.h"

namespace tare::sim {
namespace {

// tare::Exp, step by step.
at::Tensor Exp(const at::Tensor& x) {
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

at::Tensor CumulativeSumInOrder(const at::Tensor& x, int64_t axis) {
  std::vector<at::Tensor> sums = x.split(1, axis);
  for (size_t i = 0; i < sums.size(); ++i)
    sums[i] = i == 0 ? sums[0].add(0) : sums[i - 1].add(sums[i]);
  return at::cat(sums, axis);
}

}  // namespace

at::Tensor InFixedOrder(const Op& op, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  if (As<Softmax>(op) != nullptr) {
    const at::Tensor exponentials = Exp(x.sub(x.amax(-1, /*keepdim=*/true)));
    return exponentials.div_(SumInOrder(exponentials, -1));
  }
  if (const auto* mean = As<Mean>(op)) {
    const int64_t axis = mean->axes[0] + 1;
    // CUDA would multiply by the reciprocal of a plain number.
    const at::Tensor count = at::scalar_tensor(x.size(axis), x.options());
    return SumInOrder(x, axis).div_(count).reshape(call.output_sizes);
  }
  if (const auto* reduce = As<Reduce>(op);
      reduce != nullptr && reduce->function == ReduceFunction::kSum) {
    return SumInOrder(x, reduce->axes[0] + 1).reshape(call.output_sizes);
  }
  if (const auto* scan = As<Scan>(op)) return ScanWith(*scan, x, CumulativeSumInOrder);
  if (const auto* table = As<Table>(op)) {
    std::vector<at::Tensor> results;
    for (const Term& term : table->expression.terms()) {
      if (term.function == Function::kExp) {
        results.push_back(Exp(results[term.a]));
      } else if (term.function == Function::kSigmoid) {
        results.push_back(Exp(results[term.a].neg()).add_(1).reciprocal_());
      } else {
        results.push_back(Compute(term, x, results));
      }
    }
    return results.back().expand(call.output_sizes).add(0);
  }
  // The rest round once for each element. As on the device, adding 0 drops the sign of a zero.
  const at::Tensor y = std::visit([&](const auto& held) { return Float(held, call); }, op);
  return As<Concat>(op) != nullptr ? y : y.add(0);
}

}  // namespace tare::sim
