#ifndef TARE_CALIB_SIM_GPU_CUDA_LAUNCH_H_
#define TARE_CALIB_SIM_GPU_CUDA_LAUNCH_H_

#include <cuda_runtime_api.h>

#include "calib/sim/gpu/cuda/passes.h"

namespace tare::cuda {

// Queues the pass on a stream of the current GPU, and neither waits nor allocates. `scratch`
// holds ScratchSize(pass) floats, and is in use until the pass has run.
[[nodiscard]] cudaError_t Launch(const Pass& pass, float* scratch, cudaStream_t stream);

}  // namespace tare::cuda

#endif  // TARE_CALIB_SIM_GPU_CUDA_LAUNCH_H_
