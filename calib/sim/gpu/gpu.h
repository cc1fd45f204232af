#ifndef TARE_CALIB_SIM_GPU_GPU_H_
#define TARE_CALIB_SIM_GPU_GPU_H_

#include <c10/core/Device.h>

#include <string>

#include "sdk/base/errors.h"

// A program links one of no_gpu.cc, cuda_gpu.cc and emulated_gpu.cc, which each define this.
namespace tare::gpu {

struct Gpu {
  c10::Device device;
  std::string name;
};

// Whether this build could use a GPU.
bool IsBuiltForCuda();

// Readies a GPU, counted from 0, for the calling thread. The error says why it is not usable.
Result<Gpu> OpenGpu(int index);

}  // namespace tare::gpu

#endif  // TARE_CALIB_SIM_GPU_GPU_H_
