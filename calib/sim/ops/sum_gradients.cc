#include "calib/sim/ops/sum_gradients.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/convolution_backward.h>

#include <array>
#include <bit>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/cpu_passes.h"
#include "calib/sim/ops/sums.h"
#include "calib/sim/ops/window.h"

namespace tare::sim {
namespace {

// oneDNN would also emulate it, slowly, and the environment may forbid it the instructions.
bool HasBfloat16Kernels() {
#ifdef __x86_64__
  const auto ask =
      c10::Dispatcher::singleton().findSchema({"mkldnn::_is_mkldnn_bf16_supported", ""});
  if (!__builtin_cpu_supports("avx512bf16") || !ask) return false;
  std::vector<c10::IValue> stack;
  ask->callBoxed(stack);
  return stack[0].toBool();
#else
  return false;
#endif
}

// It holds centered codes exactly, and so rounds only the gradients.
bool SuitsBfloat16(const Conv& op, const at::Tensor& weights) {
  static const bool kHasKernels = HasBfloat16Kernels();
  // Fewer do not repay converting a pixel's gradients.
  constexpr int64_t kLeastProductsPerValue = 64;
  const int64_t values =
      weights.size(0) + weights.size(-1) * op.window.height.stride * op.window.width.stride;
  return kHasKernels && op.groups == 1 && weights.numel() >= kLeastProductsPerValue * values;
}

at::Tensor CenterAsBfloat16(const at::Tensor& codes, int32_t zero_point) {
  const at::Tensor dense = codes.contiguous();
  at::Tensor centered = dense.new_empty(dense.sizes(), at::kBFloat16);
  FillInParallel(static_cast<uint16_t*>(centered.mutable_data_ptr()), dense.numel(),
                 [zero_point, from = dense.const_data_ptr<int8_t>()](int64_t i) {
                   return std::bit_cast<uint32_t>(static_cast<float>(from[i] - zero_point)) >> 16;
                 });
  return centered;
}

// From the gradient of a convolution's images, which may have been padded or cut, to that of `x`.
at::Tensor GradientOfInput(at::Tensor gradient, const TorchConv& conv, const Window2d& window,
                           const at::Tensor& x) {
  const int64_t top = window.height.pad_before - conv.padding[0];
  const int64_t left = window.width.pad_before - conv.padding[1];
  if (const int64_t unread = left + x.size(3) - gradient.size(3); unread > 0) {
    gradient = at::constant_pad_nd(gradient, {0, unread});
  }
  return FromImages(gradient.narrow(2, top, x.size(2)).narrow(3, left, x.size(3)), x.size(0));
}

// `x` holds codes as int8, or centered codes as float32.
BackwardPass BackwardOf(const Conv& op, const at::Tensor& x, const AffineParams& grid,
                        const at::Tensor& weights, std::array<bool, 3> wanted) {
  return [=](const at::Tensor& gradient) {
    const bool is_centered = x.is_floating_point();
    TorchConv conv(op, x, is_centered ? 0 : static_cast<float>(grid.zero_point));
    if (!is_centered) {
      const at::Tensor codes = FromImages(conv.images, 1);
      conv.images = ToImages(SuitsBfloat16(op, weights) ? CenterAsBfloat16(codes, grid.zero_point)
                                                        : Center(codes, grid));
    }
    const at::ScalarType type = conv.images.scalar_type();
    const auto [of_images, of_filters, none] = at::convolution_backward(
        ToImages(gradient.to(type)), conv.images, weights.to(type).permute({0, 3, 1, 2}),
        std::nullopt, conv.strides, conv.padding, conv.dilation, /*transposed=*/false,
        /*output_padding=*/{0, 0}, conv.groups, wanted);
    return std::vector{
        wanted[0] ? GradientOfInput(of_images, conv, op.window, x).to(at::kFloat) : at::Tensor(),
        wanted[1] ? of_filters.permute({0, 2, 3, 1}).to(at::kFloat) : at::Tensor()};
  };
}

}  // namespace

at::Tensor AsWeightedSums(const Op& op, const at::Tensor& sums, Signal& x,
                          const at::Tensor& weights) {
  const std::array wanted{NeedsGradient(x.tracked()), NeedsGradient(weights), false};
  if (const auto* conv = As<Conv>(op)) {
    // The CPU waits for its memory, and a card for the launch of each kernel.
    const at::Tensor kept = weights.is_cpu() ? x.codes() : x.centered().detach();
    return WithGradient(sums, {x.tracked(), weights},
                        BackwardOf(*conv, kept, x.grid(), weights.detach(), wanted));
  }
  const auto backward = [wanted, a = x.centered().detach(),
                         b = weights.detach()](const at::Tensor& gradient) {
    const at::Tensor rows = gradient.reshape({-1, b.size(0)});
    return std::vector{wanted[0] ? rows.mm(b).view(a.sizes()) : at::Tensor(),
                       wanted[1] ? rows.t().mm(a.reshape({-1, b.size(1)})) : at::Tensor()};
  };
  return WithGradient(sums, {x.tracked(), weights}, backward);
}

}  // namespace tare::sim
