#include "calib/sim/ops/sums.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/_convolution.h>
#include <ATen/ops/linear.h>

#include "calib/sim/ops/window.h"

namespace tare::sim {

TorchConv::TorchConv(const Conv& op, const at::Tensor& x, float pad_value)
    : images(ToImages(x)),
      strides(Both(op.window, &WindowAxis::stride)),
      dilation(Both(op.window, &WindowAxis::dilation)),
      groups(op.groups) {
  // With AVX-512, oneDNN can leave a single column of output unwritten if it has a stride.
  const WindowAxis& width = op.window.width;
  const bool one_column = width.stride > 1 && images.size(3) + width.pad_before + width.pad_after <
                                                  width.Extent() + width.stride;
  padding = PadImages(images, op.window, pad_value, /*native=*/!one_column);
  if (one_column) {
    images = images.narrow(3, 0, width.Extent());
    strides[1] = 1;
  }
  // On one thread, LibTorch keeps a pointwise convolution from oneDNN unless it is dilated, and its
  // own takes several times as long.
  if (x.is_cpu() && op.window == Window2d{} && at::get_num_threads() == 1) dilation = {2, 2};
}

at::Tensor TorchConv::Run(const at::Tensor& weights, const std::optional<at::Tensor>& bias,
                          bool allows_tf32) const {
  // NNPACK's Winograd kernels round, even on whole numbers.
  [[maybe_unused]] static const bool kNnpackOff =
      (at::globalContext().setUserEnabledNNPACK(false), true);
  return at::_convolution(images, weights.permute({0, 3, 1, 2}), bias, strides, padding, dilation,
                          /*transposed=*/false, /*output_padding=*/{0, 0}, groups,
                          /*benchmark=*/false, /*deterministic=*/true, /*cudnn_enabled=*/true,
                          allows_tf32);
}

at::Tensor WeightedSums(const Op& op, const at::Tensor& x, const at::Tensor& weights,
                        const std::optional<at::Tensor>& bias, bool allows_tf32) {
  if (const auto* conv = As<Conv>(op)) {
    return FromImages(TorchConv(*conv, x).Run(weights, bias, allows_tf32), x.size(0));
  }
  if (As<FullyConnected>(op) != nullptr) {
    // As a convolution it goes to oneDNN, which unlike MKL is fast on AMD's CPUs too. It first
    // reorders the weights, which only a large product repays.
    constexpr int64_t kFewestWeights = 1 << 16;
    constexpr int64_t kFewestRows = 32;
    if (x.is_cpu() && weights.numel() >= kFewestWeights && x.numel() >= kFewestRows * x.size(-1)) {
      std::vector<int64_t> sizes = x.sizes().vec();
      sizes.back() = weights.size(0);
      return WeightedSums(Conv{}, x.reshape({1, 1, 1, -1, x.size(-1)}),
                          weights.reshape({weights.size(0), 1, 1, -1}), bias, allows_tf32)
          .reshape(sizes);
    }
    const at::NoTF32Guard full_precision;
    // The guard does not reach the kernel of cuBLASLt that would add the bias too.
    return bias && !x.is_cpu() ? at::linear(x, weights).add(*bias) : at::linear(x, weights, bias);
  }
  const at::Tensor scaled = x.mul(weights.squeeze(1));
  return bias ? scaled.add_(*bias) : scaled;
}

int64_t GroupsOf(const Op& op, const at::Tensor& weights) {
  if (const auto* conv = As<Conv>(op)) return conv->groups;
  return As<FullyConnected>(op) != nullptr ? 1 : weights.size(0);
}

}  // namespace tare::sim
