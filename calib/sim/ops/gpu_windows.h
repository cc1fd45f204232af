#ifndef TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_
#define TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_

#include <ATen/core/Tensor.h>
#include <c10/util/accumulate.h>

#include <cstdint>
#include <functional>
#include <utility>

#include "calib/sim/gpu/cuda/passes.h"
#include "calib/sim/gpu/kernels.h"
#include "calib/sim/signal.h"

// Windows over codes on a GPU.
namespace tare::sim {

// Cuts a batch into runs of images, each small enough for one pass, and calls visit(run, index of
// its first image). `sizes` end in the height, the width and the channels. `outputs` is the most
// elements that the pass writes for one output pixel.
void ForEachRun(const Window2d& window, at::IntArrayRef sizes, int64_t outputs,
                const std::function<void(const cuda::Sliding&, int64_t)>& visit);

// For what the window makes of a tensor of [samples, N, H, W, C].
inline at::Tensor NewResult(const Window2d& window, const at::Tensor& x, at::ScalarType type) {
  return x.new_empty({x.size(0), x.size(1), window.height.OutputSize(x.size(2)),
                      window.width.OutputSize(x.size(3)), x.size(4)},
                     type);
}

// Where one image of a dense [samples, N, H, W, C] starts. Null if the tensor is undefined.
template <typename T>
T* ImageOf(const at::Tensor& tensor, int64_t image) {
  if (!tensor.defined()) return nullptr;
  return gpu::Addresses(tensor.device()).Of<T>(tensor) +
         image * c10::multiply_integers(tensor.sizes().slice(2));
}

// `codes` are [samples, N, H, W, C].
at::Tensor MaxPoolOnGpu(const Window2d& window, const at::Tensor& codes);

// The same with a gradient, for which it keeps one byte for each output.
bool CanTrackMaxPool(const Window2d& window);
Signal TrackMaxPoolOnGpu(const Window2d& window, Signal& x);

bool HasDepthwiseGradients(const Window2d& window);
// Those of the centered codes and of the weights, as DepthwiseGradientPass gives them.
std::pair<at::Tensor, at::Tensor> DepthwiseGradients(const Window2d& window,
                                                     const at::Tensor& codes, int32_t zero_point,
                                                     const at::Tensor& weights,
                                                     const at::Tensor& gradient);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_
