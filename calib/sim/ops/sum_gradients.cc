#include "calib/sim/ops/sum_gradients.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/convolution_backward.h>

#include <array>
#include <vector>

#include "calib/sim/custom_gradient.h"
#include "calib/sim/ops/bounds.h"
#include "calib/sim/ops/codes.h"
#include "calib/sim/ops/gpu_windows.h"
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

// From the gradient of a convolution's images, which may have been padded or cut, to that of `x`.
at::Tensor GradientOfInput(at::Tensor gradient, const TorchConv& conv, const Window2d& window,
                           const at::Tensor& x) {
  const int64_t top = window.height.pad_before - conv.padding[0];
  const int64_t left = window.width.pad_before - conv.padding[1];
  if (const int64_t unread = left + x.size(3) - gradient.size(3); unread > 0) {
    gradient = at::constant_pad_nd(gradient, {0, unread});
  }
  if (gradient.size(2) != x.size(2)) gradient = gradient.narrow(2, top, x.size(2));
  if (gradient.size(3) != x.size(3)) gradient = gradient.narrow(3, left, x.size(3));
  return FromImages(gradient, x.size(0));
}

Gradients OfImages(const TorchConv& conv, const at::Tensor& filters, const at::Tensor& gradient,
                   std::array<bool, 2> wanted) {
  const auto [of_images, of_filters, none] = at::convolution_backward(
      gradient, conv.images, filters, std::nullopt, conv.strides, conv.padding, conv.dilation,
      /*transposed=*/false, /*output_padding=*/{0, 0}, conv.groups, {wanted[0], wanted[1], false});
  return {of_images, of_filters};
}

// With a stride of 1, a dilated convolution is a plain one on each of several interleaved images.
// That keeps clear of cuDNN's deterministic kernels for dilation, which are reported to be slow.
Gradients OfDilatedImages(TorchConv conv, const at::Tensor& filters, const at::Tensor& gradient,
                          std::array<bool, 2> wanted) {
  const at::Tensor images = conv.images;
  const int64_t down = conv.dilation[0];
  const int64_t across = conv.dilation[1];
  const auto [top, left] = conv.padding;
  const auto take_apart = [&](const at::Tensor& whole, int64_t rows, int64_t columns) {
    const auto rest = [](int64_t size, int64_t step) { return (step - size % step) % step; };
    const at::Tensor padded =
        at::constant_pad_nd(whole, {columns, columns + rest(whole.size(3) + 2 * columns, across),
                                    rows, rows + rest(whole.size(2) + 2 * rows, down)});
    const at::Tensor split = padded.unflatten(3, {-1, across}).unflatten(2, {-1, down});
    return split.permute({0, 3, 5, 2, 4, 1}).flatten(0, 2).permute({0, 3, 1, 2});
  };
  conv.images = take_apart(images, top, left);
  conv.padding = {0, 0};
  conv.dilation = {1, 1};
  Gradients gradients = OfImages(conv, filters, take_apart(gradient, 0, 0), wanted);
  if (!wanted[0]) return gradients;
  const at::Tensor joined = gradients[0]
                                .unflatten(0, {-1, down, across})
                                .permute({0, 4, 1, 5, 2, 3})
                                .flatten(3, 4)
                                .flatten(1, 2);
  gradients[0] =
      joined.narrow(1, top, images.size(2)).narrow(2, left, images.size(3)).permute({0, 3, 1, 2});
  return gradients;
}

Gradients OfConvolution(const Conv& op, const LayerInputs& inputs, const at::Tensor& gradient) {
  const auto& [codes, grid, weights, wanted, packed_weights] = inputs;
  TorchConv conv(op, codes, static_cast<float>(grid.zero_point));
  conv.images = ToImages(Center(FromImages(conv.images, 1), grid, weights.scalar_type()));
  const at::Tensor filters = weights.permute({0, 3, 1, 2});
  constexpr std::array<int64_t, 2> kOnes{1, 1};
  const auto [of_images, of_filters] =
      !codes.is_cpu() && conv.dilation != kOnes && conv.strides == kOnes
          ? OfDilatedImages(conv, filters, ToImages(gradient), wanted)
          : OfImages(conv, filters, ToImages(gradient), wanted);
  return {wanted[0] ? GradientOfInput(of_images, conv, op.window, codes) : at::Tensor(),
          wanted[1] ? of_filters.permute({0, 2, 3, 1}) : at::Tensor()};
}

}  // namespace

Gradients GradientsOfSums(const Op& op, const LayerInputs& inputs, const at::Tensor& gradient) {
  const auto& [codes, grid, weights, wanted, packed_weights] = inputs;
  if (const auto* conv = As<Conv>(op)) {
    if (IsDepthwise(*conv, weights) && HasDepthwiseGradients(conv->window)) {
      const auto [of_input, of_weights] =
          DepthwiseGradients(conv->window, codes, grid.zero_point, packed_weights.t(), gradient);
      return {of_input, of_weights.view(weights.sizes())};
    }
    if (conv->groups > 1 || conv->window != Window2d{})
      return OfConvolution(*conv, inputs, gradient);
  }
  const at::Tensor rows = gradient.reshape({-1, weights.size(0)});
  const at::Tensor filters = weights.flatten(1);
  const bool by_channel = As<ChannelAffine>(op) != nullptr;
  Gradients gradients;
  if (wanted[0]) {
    gradients[0] = (by_channel ? rows.mul(filters.t()) : rows.mm(filters)).view(codes.sizes());
  }
  if (wanted[1]) {
    const at::Tensor x = Center(codes, grid, weights.scalar_type()).view({rows.size(0), -1});
    gradients[1] = (by_channel ? rows.mul(x).sum(0) : rows.t().mm(x)).view(weights.sizes());
  }
  return gradients;
}

at::Tensor AsWeightedSums(const Conv& op, const at::Tensor& sums, Signal& x,
                          const at::Tensor& weights) {
  const auto backward = [op, codes = x.codes(), grid = x.grid(), filters = weights.detach(),
                         wanted = std::array{NeedsGradient(x.tracked()), NeedsGradient(weights)}](
                            const at::Tensor& gradient) {
    const at::ScalarType type = SuitsBfloat16(op, filters) ? at::kBFloat16 : at::kFloat;
    const auto [of_input, of_weights] =
        OfConvolution(op, {codes, grid, filters.to(type), wanted}, gradient.to(type));
    // Autograd converts them to the types of the inputs.
    return std::vector{of_input, of_weights};
  };
  return WithGradient(sums, {x.tracked(), weights}, backward);
}

at::Tensor AsConvolution(const Conv& op, const at::Tensor& fresh,
                         const std::vector<at::Tensor>& inputs) {
  const auto backward = [op, fresh, x = inputs[0].detach(), weights = inputs[1].detach(),
                         wanted = std::array{NeedsGradient(inputs[0]), NeedsGradient(inputs[1])}](
                            const at::Tensor& outer) {
    const at::Tensor gradient = GradientWithin(op.bounds, fresh, outer);
    const TorchConv conv(op, x);
    const auto [of_images, of_filters] =
        OfImages(conv, weights.permute({0, 3, 1, 2}), ToImages(gradient), wanted);
    return std::vector{wanted[0] ? GradientOfInput(of_images, conv, op.window, x) : at::Tensor(),
                       wanted[1] ? of_filters.permute({0, 2, 3, 1}) : at::Tensor(),
                       gradient.flatten(0, -2).sum(0)};
  };
  return WithGradient(fresh, inputs, backward);
}

}  // namespace tare::sim
