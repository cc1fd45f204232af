#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>

#include "calib/sim/ops/ops.h"

namespace tare::sim {
namespace {

// Moving codes is no different from moving floats.
ExactKernel SameAsFloat(const auto& op) {
  return [op](const Call& call) { return Float(op, call); };
}

}  // namespace

at::Tensor Float(const Concat& op, const Call& call) { return at::cat(call.inputs, op.axis + 1); }

at::Tensor Float(const Pad& op, const Call& call) {
  std::vector<int64_t> padding;
  for (size_t axis = op.before.size(); axis-- > 0;) {
    padding.insert(padding.end(), {op.before[axis], op.after[axis]});
  }
  return at::constant_pad_nd(call.inputs[0], padding, op.value);
}

at::Tensor Float(const Reshape& /*op*/, const Call& call) {
  return call.inputs[0].reshape(call.output_sizes);
}

at::Tensor Float(const Transpose& op, const Call& call) {
  std::vector<int64_t> axes{0};
  for (const int32_t axis : op.permutation) axes.push_back(axis + 1);
  return call.inputs[0].permute(axes).contiguous();
}

ExactKernel Exact(const Concat& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

ExactKernel Exact(const Pad& op, const Frozen& frozen) {
  const auto code = static_cast<float>(tare::Quantize(op.value, frozen.output_grid));
  return SameAsFloat(Pad{op.before, op.after, code});
}

ExactKernel Exact(const Reshape& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

ExactKernel Exact(const Transpose& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

}  // namespace tare::sim
