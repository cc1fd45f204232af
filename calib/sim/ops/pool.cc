#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/max_pool2d.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "calib/sim/gpu/transfer.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/gpu_windows.h"
#include "calib/sim/ops/in_order.h"
#include "calib/sim/ops/ops.h"
#include "calib/sim/ops/window.h"

namespace tare::sim {
namespace {

at::Tensor WindowSums(const Window2d& window, const at::Tensor& x) {
  at::Tensor images = ToImages(x);
  // On CUDA, the gradient of avg_pool2d with padding of its own is wrong for channels last.
  PadImages(images, window, 0, /*native=*/false);
  if (window.height.dilation == 1 && window.width.dilation == 1) {
    return FromImages(at::avg_pool2d(images, Both(window, &WindowAxis::size),
                                     Both(window, &WindowAxis::stride), 0, /*ceil_mode=*/false,
                                     /*count_include_pad=*/true, /*divisor_override=*/1),
                      x.size(0));
  }
  return WindowsOf(window, FromImages(images, x.size(0))).sum({4, 5});
}

// [H, W, 1]: `factor` of the divisor of each output pixel.
at::Tensor PerPixel(const AveragePool& op, const Call& call, const auto& factor) {
  const at::Tensor& x = call.inputs[0];
  const auto taps = [&](const WindowAxis& window, int64_t position, int64_t size) {
    return op.count_padding ? window.size : window.TapsInside(position, size);
  };
  const at::Tensor factors = at::empty({call.output_sizes[2], call.output_sizes[3], 1}, at::kFloat);
  float* next = factors.mutable_data_ptr<float>();
  for (int64_t row = 0; row < factors.size(0); ++row) {
    for (int64_t column = 0; column < factors.size(1); ++column) {
      *next++ = factor(int64_t{taps(op.window.height, row, x.size(2))} *
                       taps(op.window.width, column, x.size(3)));
    }
  }
  return gpu::Upload(factors, x.device());
}

std::vector<int64_t> AxesAfterSamples(const Reduction& op) {
  std::vector<int64_t> axes(op.axes.begin(), op.axes.end());
  for (int64_t& axis : axes) ++axis;
  return axes;
}

at::Tensor Divisors(const AveragePool& op, const Call& call) {
  return PerPixel(op, call, [](int64_t count) { return static_cast<float>(count); });
}

// The last axes make up rows, as far as they are reduced. Their sums are then added one by one.
at::Tensor SumInOrder(const Reduction& op, const Call& call) {
  at::Tensor x = call.inputs[0];
  const std::vector<int64_t> reduced = AxesAfterSamples(op);
  const auto is_reduced = [&](int64_t axis) { return std::ranges::count(reduced, axis) > 0; };
  int64_t end = x.dim();
  while (!call.is_serial && end > 1 && (is_reduced(end - 1) || x.size(end - 1) == 1)) --end;
  if (end < x.dim()) x = RowSums(x.flatten(end)).to(at::kFloat).squeeze(-1);
  std::vector<int64_t> order(end);
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin() + 1, order.end(), is_reduced);
  const int64_t kept = c10::multiply_integers(call.output_sizes) / x.size(0);
  return SerialSums(x.permute(order).reshape({x.size(0), -1, kept}), 1).view(call.output_sizes);
}

}  // namespace

at::Tensor Float(const MaxPool& op, const Call& call) {
  const auto within_half = [](const WindowAxis& axis) { return axis.pad_before <= axis.size / 2; };
  at::Tensor images = ToImages(call.inputs[0]);
  const auto padding = PadImages(images, op.window, -std::numeric_limits<float>::infinity(),
                                 within_half(op.window.height) && within_half(op.window.width));
  return FromImages(at::max_pool2d(images, Both(op.window, &WindowAxis::size),
                                   Both(op.window, &WindowAxis::stride), padding,
                                   Both(op.window, &WindowAxis::dilation)),
                    call.output_sizes[0]);
}

at::Tensor Float(const AveragePool& op, const Call& call) {
  return WindowSums(op.window, call.inputs[0]).div(Divisors(op, call));
}

at::Tensor Float(const Mean& op, const Call& call) {
  return call.inputs[0].mean(AxesAfterSamples(op), op.keep_dims);
}

at::Tensor Float(const Reduce& op, const Call& call) {
  const at::Tensor& x = call.inputs[0];
  const std::vector<int64_t> axes = AxesAfterSamples(op);
  if (op.function == ReduceFunction::kSum) return x.sum(axes, op.keep_dims);
  return op.function == ReduceFunction::kMin ? x.amin(axes, op.keep_dims)
                                             : x.amax(axes, op.keep_dims);
}

at::Tensor Float(const ArgMax& op, const Call& call) {
  const at::Tensor x = call.inputs[0].detach();
  const int64_t axis = op.axis + 1;
  // Of equal entries, LibTorch takes the first.
  const at::Tensor found = (op.last ? x.flip(axis) : x).argmax(axis, /*keepdim=*/true);
  return op.last ? found.neg().add_(x.size(axis) - 1) : found;
}

// Codes are in the order of the numbers that they stand for.
ExactKernel Exact(const ArgMax& op, const Frozen& /*frozen*/) {
  return [op](const Call& call) { return Float(op, call); };
}

ExactKernel Exact(const MaxPool& op, const Frozen& /*frozen*/) {
  return [op](const Call& call) {
    if (!call.inputs[0].is_cpu()) return MaxPoolOnGpu(op.window, call.inputs[0]);
    return Float(op, {{call.inputs[0].to(at::kFloat)}, call.output_sizes}).to(at::kChar);
  };
}

ExactKernel Exact(const AveragePool& op, const Frozen& frozen) {
  return [op, input = frozen.input_grids[0], output = frozen.output_grid](const Call& call) {
    // In float64 the sums of any window are exact.
    const at::Tensor sums = WindowSums(op.window, Center(call.inputs[0], input).to(at::kDouble));
    const at::Tensor multipliers = PerPixel(
        op, call, [&](int64_t count) { return MeanMultiplier(input.scale, output.scale, count); });
    return RoundToGrid(sums.to(at::kFloat).mul_(multipliers), output);
  };
}

ExactKernel Exact(const Reduce& op, const Frozen& frozen) {
  return [op, input = frozen.input_grids[0], output = frozen.output_grid](const Call& call) {
    const at::Tensor centered = Float(op, {{call.inputs[0].to(at::kInt).sub_(input.zero_point)}});
    return RoundToGrid(centered.to(at::kFloat).mul_(MeanMultiplier(input.scale, output.scale, 1)),
                       output);
  };
}

at::Tensor InOrder(const AveragePool& op, const Call& call) {
  at::Tensor images = ToImages(call.inputs[0]);
  PadImages(images, op.window, 0, /*native=*/false);
  const at::Tensor windows = WindowsOf(op.window, FromImages(images, call.output_sizes[0]));
  const at::Tensor sums = windows.new_zeros(call.output_sizes);
  for (const at::Tensor& line : windows.unbind(4)) {
    for (const at::Tensor& tap : line.unbind(4)) sums.add_(tap);
  }
  return sums.div_(Divisors(op, call));
}

at::Tensor InOrder(const Mean& op, const Call& call) {
  const at::Tensor sums = SumInOrder(op, call);
  return DividedBy(sums, call.inputs[0].numel() / sums.numel());
}

at::Tensor InOrder(const Reduce& op, const Call& call) {
  // As on the device, adding 0 drops the sign of a zero.
  return op.function == ReduceFunction::kSum ? SumInOrder(op, call) : Float(op, call).add(0);
}

ExactKernel Exact(const Mean& op, const Frozen& frozen) {
  return [op, input = frozen.input_grids[0], output = frozen.output_grid](const Call& call) {
    const at::Tensor sums = call.inputs[0].sum(AxesAfterSamples(op), op.keep_dims, at::kLong);
    const int64_t count = call.inputs[0].numel() / sums.numel();
    const at::Tensor centered = sums.sub_(count * input.zero_point).to(at::kFloat);
    return RoundToGrid(centered.mul_(MeanMultiplier(input.scale, output.scale, count)), output);
  };
}

}  // namespace tare::sim
