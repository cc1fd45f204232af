// The operators that transformers bring, which have no quantized form.

#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/full.h>
#include <ATen/ops/layer_norm.h>

#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"

namespace tare::sim {

namespace {

at::Tensor WithOutputRank(const Call& call, size_t input) {
  at::Tensor x = call.inputs[input];
  while (x.sizes().size() < call.output_sizes.size()) x = x.unsqueeze(1);
  return x;
}

at::Tensor MeansOfRows(const at::Tensor& x) {
  return DividedBy(RowSums(x), x.size(-1)).to(at::kFloat);
}

}  // namespace

at::Tensor Float(const MatMul& /*op*/, const Call& call) {
  const at::NoTF32Guard full_precision;
  return WithOutputRank(call, 0).matmul(WithOutputRank(call, 1));
}

at::Tensor InOrder(const MatMul& /*op*/, const Call& call) {
  const auto matrices = [&](size_t input) {
    const at::Tensor x = WithOutputRank(call, input);
    std::vector<int64_t> sizes = call.output_sizes;
    sizes.rbegin()[0] = sizes.rbegin()[1] = -1;
    return x.expand(sizes).flatten(0, -3);
  };
  return ProductInOrder(matrices(0), matrices(1)).view(call.output_sizes);
}

at::Tensor InOrder(const Normalize& op, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  const at::Tensor centered = op.centers ? x.sub(MeansOfRows(x)) : x;
  const at::Tensor variance = MeansOfRows(centered.mul(centered));
  return centered.mul(FunctionOf(Function::kSqrt, variance.add(op.epsilon)).reciprocal_());
}

at::Tensor Float(const Normalize& op, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  if (op.centers) return at::layer_norm(x, {x.size(-1)}, {}, {}, op.epsilon);
  return x.mul(x.square().mean(-1, /*keepdim=*/true).add(op.epsilon).rsqrt());
}

at::Tensor ToRows(const at::Tensor& indices, int64_t rows) {
  return indices.remainder(rows).flatten();
}

at::Tensor Float(const Gather& /*op*/, const Call& call) {
  const at::Tensor& data = call.inputs[1];
  const int64_t samples = data.size(0);
  const at::Tensor rows = ToRows(call.inputs[0], data.size(1)).view({samples, -1});
  const at::Tensor firsts = at::arange(samples, rows.options()).mul_(data.size(1)).unsqueeze(1);
  return IndexSelect(data.flatten(0, 1), 0, rows.add(firsts).flatten()).reshape(call.output_sizes);
}

at::Tensor Float(const Embedding& /*op*/, const Call& call) {
  return call.inputs[1].view(call.output_sizes);
}

at::Tensor Float(const Positions& /*op*/, const Call& call) {
  return at::arange(call.output_sizes[1], call.inputs[0].options().dtype(at::kLong))
      .expand(call.output_sizes);
}

at::Tensor Float(const AxisSize& op, const Call& call) {
  return at::full(call.output_sizes, call.inputs[0].size(op.axis + 1),
                  call.inputs[0].options().dtype(at::kLong));
}

}  // namespace tare::sim
