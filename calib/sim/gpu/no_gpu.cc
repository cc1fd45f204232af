// For a LibTorch without CUDA.
#include "calib/sim/gpu/cuda_driver.h"
#include "calib/sim/gpu/gpu.h"

namespace tare::gpu {

bool IsBuiltForCuda() { return false; }

Result<Gpu> OpenGpu(int index) {
  TARE_ASSIGN_OR_RETURN(const CudaGpu gpu, FindUsableGpu(index));
  return Unsupported("this build has a LibTorch without CUDA; to use the " + gpu.name +
                     ", run it through ./tare, or see docs/guides/gpus-and-workers.md");
}

}  // namespace tare::gpu
