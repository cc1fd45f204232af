#ifndef TARE_CALIB_SIM_GPU_CUDA_DRIVER_H_
#define TARE_CALIB_SIM_GPU_CUDA_DRIVER_H_

#include <string>
#include <vector>

#include "sdk/base/errors.h"

namespace tare::gpu {

// What the kernels are built for, in the units below.
inline constexpr int kOldestArchitecture = 75;
inline constexpr int kOldestDriver = 13000;

struct CudaGpu {
  std::string name;
  // Compute capability times ten: 75 for sm_75.
  int architecture = 0;
  size_t bytes = 0;
};

struct CudaDriver {
  // The newest CUDA that it runs, times a thousand: 13000.
  int version = 0;
  std::vector<CudaGpu> gpus;
};

// Asks NVIDIA's driver itself, so it needs no toolkit.
Result<CudaDriver> FindCudaDriver();

// That GPU, if the driver can run Tare's kernels on it.
Result<CudaGpu> FindUsableGpu(int index);

}  // namespace tare::gpu

#endif  // TARE_CALIB_SIM_GPU_CUDA_DRIVER_H_
