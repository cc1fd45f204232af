#ifndef TARE_CALIB_SIM_OPS_SUMS_H_
#define TARE_CALIB_SIM_OPS_SUMS_H_

#include <ATen/core/Tensor.h>

#include <array>
#include <cstdint>
#include <optional>

#include "models/graph/graph.h"

// The sums of products of an operator with weights, without its bounds.
namespace tare::sim {

// By LibTorch's usual kernels, which on a GPU may round even whole numbers.
at::Tensor WeightedSums(const Op& op, const at::Tensor& x, const at::Tensor& weights,
                        const std::optional<at::Tensor>& bias = {}, bool allows_tf32 = false);

// A convolution as LibTorch takes it.
struct TorchConv {
  TorchConv(const Conv& op, const at::Tensor& x, float pad_value = 0);

  // `weights` are in the graph's layout. The result is in LibTorch's.
  at::Tensor Run(const at::Tensor& weights, const std::optional<at::Tensor>& bias,
                 bool allows_tf32) const;

  at::Tensor images;
  std::array<int64_t, 2> strides;
  std::array<int64_t, 2> padding;
  std::array<int64_t, 2> dilation;
  int64_t groups;
};

// The input channels are cut into this many groups, each with weights of its own.
int64_t GroupsOf(const Op& op, const at::Tensor& weights);

// Whether each channel is a group, with one filter.
inline bool IsDepthwise(const Conv& op, const at::Tensor& weights) {
  return op.groups > 1 && weights.size(0) == op.groups && weights.size(3) == 1;
}

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_SUMS_H_
