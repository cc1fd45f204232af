#ifndef TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_
#define TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <utility>

#include "calib/sim/gpu/cuda/passes.h"
#include "calib/sim/signal.h"

// Windows over codes on a GPU.
namespace tare::sim {

// Cuts a batch into runs of images, each small enough for one pass, and calls visit(run, index of
// its first image). `sizes` end in the height, the width and the channels. `outputs` is the most
// elements that the pass writes for one output pixel.
void ForEachRun(const Window2d& window, at::IntArrayRef sizes, int64_t outputs,
                const std::function<void(const cuda::Sliding&, int64_t)>& visit);

// `codes` are [samples, N, H, W, C].
at::Tensor MaxPoolOnGpu(const Window2d& window, const at::Tensor& codes);

// The same with a gradient, for which it keeps one byte for each output.
bool CanTrackMaxPool(const Window2d& window);
Signal TrackMaxPoolOnGpu(const Window2d& window, Signal& x);

// Without a gradient. cuDNN would first compile a kernel for each shape, which takes seconds for a
// model.
at::Tensor FloatDepthwiseOnGpu(const Window2d& window, const at::Tensor& x,
                               const at::Tensor& weights, const at::Tensor& bias,
                               const Bounds& bounds);

bool HasDepthwiseGradients(const Window2d& window);
// Those of the centered codes and of the weights, as DepthwiseGradientPass gives them.
std::pair<at::Tensor, at::Tensor> DepthwiseGradients(const Window2d& window,
                                                     const at::Tensor& codes, int32_t zero_point,
                                                     const at::Tensor& weights,
                                                     const at::Tensor& gradient);

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_
