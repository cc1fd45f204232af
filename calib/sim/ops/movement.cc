// The operators that pick their results from their inputs, and the resize that blends four.
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/index.h>

#include <functional>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/tensors.h"

namespace tare::sim {
namespace {

// Moving codes is no different from moving floats.
ExactKernel SameAsFloat(const auto& op) {
  return [op](const Call& call) { return Float(op, call); };
}

// `of` each position along an axis of the output, on the device of the input.
at::Tensor Tabulate(const Call& call, int64_t axis, const auto& of) {
  std::vector<decltype(of(0))> entries;
  for (int64_t i = 0; i < call.output_sizes[axis]; ++i) entries.push_back(of(i));
  return gpu::Upload(ToTensor(entries), call.inputs[0].device());
}

// Axes 2 and 3 are the height and the width.
Neighbours Around(const ImageResize& op, const Call& call, int64_t axis, int64_t i) {
  return (axis == 2 ? op.rows : op.columns)
      .Around(i, call.inputs[0].size(axis), call.output_sizes[axis]);
}

// `weight` gives the second neighbour's, and the first has the rest of `one`.
at::Tensor Blend(const ImageResize& op, const Call& call, at::Tensor x, int32_t one,
                 const auto& weight) {
  for (const int64_t axis : {3, 2}) {
    const auto each = [&](const auto& of) {
      return Tabulate(call, axis,
                      [&](int64_t i) { return std::invoke(of, Around(op, call, axis, i)); });
    };
    at::Tensor weights = each(weight).unsqueeze(1);
    if (axis == 2) weights = weights.unsqueeze(1);
    x = IndexSelect(x, axis, each(&Neighbours::first))
            .mul(weights.neg().add_(one))
            .add_(IndexSelect(x, axis, each(&Neighbours::second)).mul(weights));
  }
  return x;
}

}  // namespace

at::Tensor IndexSelect(const at::Tensor& x, int64_t axis, const at::Tensor& indices) {
  if (x.is_cpu() || !x.requires_grad()) return x.index_select(axis, indices);
  // On CUDA, the gradient of index_select uses atomic additions, and that of indexing sorts.
  c10::List<std::optional<at::Tensor>> by_axis;
  by_axis.resize(axis);
  by_axis.push_back(indices);
  return at::index(x, by_axis);
}

at::Tensor Float(const Concat& op, const Call& call) { return at::cat(call.inputs, op.axis + 1); }

at::Tensor Float(const Pad& op, const Call& call) {
  if (op.mode != PadMode::kConstant) {
    at::Tensor x = call.inputs[0];
    for (int64_t axis = 1; axis < x.dim(); ++axis) {
      if (x.size(axis) == call.output_sizes[axis]) continue;
      x = IndexSelect(x, axis, Tabulate(call, axis, [&](int64_t i) {
                        return PadSource(op.mode, i - op.before[axis - 1], x.size(axis));
                      }));
    }
    return x;
  }
  std::vector<int64_t> padding;
  for (size_t axis = op.before.size(); axis-- > 0;) {
    padding.insert(padding.end(), {op.before[axis], op.after[axis]});
  }
  const at::Tensor& x = call.inputs[0];
  if (x.scalar_type() == at::kLong)
    return at::constant_pad_nd(x, padding, Truncate(op.value, call.type));
  return at::constant_pad_nd(x, padding, op.value);
}

at::Tensor Float(const Slice& op, const Call& call) {
  at::Tensor x = call.inputs[0];
  for (int64_t axis = 1; axis < x.dim(); ++axis) {
    const SliceAxis& along = op.axes[axis - 1];
    if (along == SliceAxis{}) continue;
    const int64_t first = along.First(x.size(axis));
    const int64_t last = first + (call.output_sizes[axis] - 1) * along.step;
    x = along.step > 0 ? x.slice(axis, first, last + 1, along.step)
                       : x.slice(axis, last, first + 1, -int64_t{along.step}).flip(axis);
  }
  return x.contiguous();
}

at::Tensor Float(const ResizeNearest& op, const Call& call) {
  at::Tensor x = call.inputs[0];
  for (const int64_t axis : {3, 2}) {
    x = IndexSelect(x, axis, Tabulate(call, axis, [&](int64_t i) {
                      return Around(op, call, axis, i).Nearest(op.rule);
                    }));
  }
  return x;
}

at::Tensor Float(const ResizeBilinear& op, const Call& call) {
  return Blend(op, call, call.inputs[0], 1,
               [](const Neighbours& around) { return static_cast<float>(around.fraction); });
}

at::Tensor InOrder(const ResizeBilinear& op, const Call& call) { return Float(op, call); }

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
  return SameAsFloat(Pad{op.before, op.after, code, op.mode});
}

ExactKernel Exact(const Slice& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

ExactKernel Exact(const ResizeNearest& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

ExactKernel Exact(const ResizeBilinear& op, const Frozen& frozen) {
  return [op, input = frozen.input_grids[0], output = frozen.output_grid](const Call& call) {
    const at::Tensor centered = call.inputs[0].to(at::kInt).sub_(input.zero_point);
    const at::Tensor sums = Blend(op, call, centered, kBilinearOne, &Neighbours::Weight);
    const float multiplier = MeanMultiplier(input.scale, output.scale, kBilinearOne * kBilinearOne);
    return RoundToGrid(sums.to(at::kFloat).mul_(multiplier), output);
  };
}

ExactKernel Exact(const Reshape& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

ExactKernel Exact(const Transpose& op, const Frozen& /*frozen*/) { return SameAsFloat(op); }

}  // namespace tare::sim
