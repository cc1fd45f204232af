#ifndef TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_
#define TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>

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

}  // namespace tare::sim

#endif  // TARE_CALIB_SIM_OPS_GPU_WINDOWS_H_
